-- The $losses of single slots as means for each forecast, horizon and method.
SELECT
    issued_at,
    band::VARCHAR AS horizon,
    model::VARCHAR AS method,
    min(slot_start)::DATE AS first_day,
    max(slot_start)::DATE AS last_day,
    count(*) AS slots,
    count(squared_error) AS slots_with_bikes,
    count(deviance) AS hours_with_trips,
    -- Rounded, as the order of a sum must not give the table a new version.
    round(avg(COLUMNS(['squared_error', 'pinball', 'within', 'brier_empty', 'brier_full', 'deviance'])::DOUBLE), 6)
FROM $losses
WHERE band NOT NULL
GROUP BY ALL
