-- The 24 hours' lost trips of each station, on working days (0) and days off (1), while empty and while full.
WITH hours AS (
    SELECT station_id, is_working_day, hour, coalesce(lost_pickups, 0) AS "empty", coalesce(lost_returns, 0) AS "full"
    FROM (SELECT station_id FROM station_losses)
    CROSS JOIN (SELECT DISTINCT is_working_day FROM analysis_days)
    CROSS JOIN range(24) AS clock(hour)
    LEFT JOIN station_demand USING (station_id, is_working_day, hour)
)
SELECT station_id, (NOT is_working_day)::INTEGER AS kind, side, list(lost ORDER BY hour)
FROM hours UNPIVOT (lost FOR side IN ("empty", "full"))
GROUP BY ALL
