-- The usual time between each file's $rows, to the minute. A file with too few rows to show a
-- longer step counts as hourly.
WITH gaps AS (
    SELECT file_id, epoch(time) - epoch(lag(time) OVER (PARTITION BY file_id ORDER BY time)) AS seconds
    FROM (SELECT DISTINCT file_id, time FROM $rows)
),
usual AS (
    SELECT file_id, round(quantile_disc(seconds, 0.5) / 60) AS minutes, count(*) AS rows FROM gaps GROUP BY file_id
)
SELECT file_id, 60000 * greatest(CASE WHEN rows > 6 THEN minutes ELSE least(minutes, 60) END, 1)::BIGINT AS step_ms
FROM usual
