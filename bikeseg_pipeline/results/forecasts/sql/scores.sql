-- The mean $losses of several forecasts, as scores for each horizon and method.
SELECT
    horizon,
    regexp_extract(horizon, '(\d+) h', 1) AS horizon_hours,
    method,
    count(*) AS issues,
    min(first_day) AS first_day,
    max(last_day) AS last_day,
    sum(slots) AS slots,
    round(sqrt(weighted_avg(squared_error, slots_with_bikes)), 4) AS rmse,
    round(weighted_avg(pinball, slots_with_bikes), 4) AS pinball,
    round(weighted_avg(within, slots_with_bikes), 4) AS coverage,
    round(weighted_avg(brier_empty, slots_with_bikes), 5) AS brier_empty,
    round(weighted_avg(brier_full, slots_with_bikes), 5) AS brier_full,
    round(weighted_avg(deviance, hours_with_trips), 4) AS deviance
FROM $losses
GROUP BY horizon, method
