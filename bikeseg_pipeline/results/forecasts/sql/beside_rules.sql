-- For each horizon of the $scores, the forecast's error and that of the better rule: in bikes, or else of departures.
WITH errors AS (
    SELECT *, bool_or(rmse NOT NULL) OVER () AS has_bikes, if(has_bikes, rmse, deviance) AS error FROM $scores
)
SELECT horizon, horizon_hours, issues, has_bikes, error, rule, rule_error
FROM errors
JOIN (
    SELECT horizon, arg_min(method, error) AS rule, min(error) AS rule_error FROM errors WHERE method <> 'forecast' GROUP BY horizon
) USING (horizon)
WHERE method = 'forecast'
