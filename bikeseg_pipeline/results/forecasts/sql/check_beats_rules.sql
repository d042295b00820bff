-- The horizons at which the issued forecasts have done worse than a rule. A few forecasts may do so by chance,
-- and in the first hours of a night, when little moves, no forecast gains on "nothing changes".
SELECT
    horizon,
    issues,
    if(has_bikes, 'RMSE in bikes', 'deviance of departures') AS measure,
    round(error, 2) AS error,
    rule,
    round(rule_error, 2) AS rule_error
FROM $compared AS scores
WHERE issues >= 8 AND scores.error > 1.05 * scores.rule_error + if(has_bikes, 0.1, 0.01)
ORDER BY horizon_hours
