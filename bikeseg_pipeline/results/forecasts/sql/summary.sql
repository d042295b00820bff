-- When the forecast starts, and its backtest over all horizons beside the better simple rule.
WITH errors AS (
    SELECT method, sqrt(weighted_avg(rmse * rmse, slots)) AS rmse, weighted_avg(deviance, slots) AS deviance
    FROM forecast_backtest
    GROUP BY method
),
tested AS (
    SELECT
        if(own.rmse IS NULL, 'deviance', 'RMSE') AS measure,
        coalesce(own.rmse, own.deviance) AS error,
        rule.method AS rule,
        if(own.rmse IS NULL, rule.deviance, rule.rmse) AS rule_error
    FROM errors AS own, errors AS rule
    WHERE own.method = 'forecast' AND rule.method <> 'forecast' AND rule_error NOT NULL
    ORDER BY rule_error
    LIMIT 1
)
SELECT 'Forecasts', '24 hours after ' || strftime(max(issued_at), '%Y-%m-%d %H:%M') FROM forecasts
UNION ALL
SELECT 'Forecasts', format('backtest {} {:.2f}, or {:.2f} by "{}"', measure, error, rule_error, rule) FROM tested
