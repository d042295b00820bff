-- The time that the $new rows cover, series by series, as each station of a poll has its own time.
-- It begins where they become at least a third as dense as the $old rows, so that a late row from before covers nothing.
WITH weighed AS (
    SELECT series, time, end_time, is_new,
        sum(if(is_new, 3, -1)) OVER (PARTITION BY series ORDER BY time DESC) AS weight_from_here
    FROM (
        SELECT series, time, end_time, true AS is_new FROM $new
        UNION ALL
        SELECT series, time, end_time, false FROM $old WHERE day IN (SELECT DISTINCT day FROM $new)
    )
),
starts AS (
    SELECT series, arg_max(time, (weight_from_here, -time)) AS first_time, max(time) AS last_time
    FROM weighed
    WHERE is_new
    GROUP BY series
)
SELECT series, first_time, last_time, min(end_time) AS first_end
FROM starts JOIN $new USING (series)
WHERE time >= first_time
GROUP BY ALL
