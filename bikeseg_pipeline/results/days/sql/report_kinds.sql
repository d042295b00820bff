-- Each kind of day with its usual days, and the percentage of such a day's activity in each of the 24 hours.
WITH shares AS (
    SELECT day_type, hour, 100 * activity / nullif(sum(activity) OVER (PARTITION BY day_type), 0) AS share
    FROM day_type_curves
),
curves AS (
    SELECT day_type, list(coalesce(round(share, 2), 'NaN') ORDER BY hour) AS curve
    FROM (SELECT DISTINCT day_type FROM shares) CROSS JOIN range(24) AS hours(hour)
    LEFT JOIN shares USING (day_type, hour)
    GROUP BY day_type
)
SELECT day_type AS name, signal, count(*) AS days, round(avg(activity::DECIMAL(18, 3)), 2) AS activity, curve
FROM day_types JOIN curves USING (day_type)
WHERE NOT is_unusual
GROUP BY day_type, signal, curve
ORDER BY days DESC, name
