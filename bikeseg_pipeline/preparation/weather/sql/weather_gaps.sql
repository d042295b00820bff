-- Those of the $days on which some variable lacks one of the $hours that ended before $now.
WITH known AS (
    SELECT day, least(*COLUMNS('^known_')) AS hours_known
    FROM (
        SELECT day, count(COLUMNS(* EXCLUDE (day, hour_start))) AS 'known_\0'
        FROM $hours WHERE epoch(hour_start) + 3600 <= epoch($now) GROUP BY day
    )
),
due AS (
    SELECT
        day,
        least(ceil(epoch((day + 1)::TIMESTAMPTZ) / 3600), floor(epoch($now) / 3600))
            - ceil(epoch(day::TIMESTAMPTZ) / 3600) AS hours
    FROM $days
)
SELECT day
FROM due LEFT JOIN known USING (day)
WHERE coalesce(hours_known, 0) < hours
ORDER BY day
