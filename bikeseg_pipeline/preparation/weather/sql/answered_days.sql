-- The days that a weather station has finished with, going by its $replies: each variable that it gave runs to
-- the day's last hour, or the day is over a week old. Holes before that are the station's own.
WITH given AS (
    FROM (SELECT * EXCLUDE (file_id, step_ms) FROM $replies)
    UNPIVOT (value FOR variable IN (COLUMNS(* EXCLUDE (time, day))))
),
ends AS (
    SELECT day, epoch((day + 1)::TIMESTAMPTZ) - epoch(max(time)) <= 3600 AS is_to_end, max(hour(time)) AS last_hour
    FROM given
    GROUP BY day, variable
)
-- A time in the first hour may have come with the day before.
SELECT day FROM ends GROUP BY day HAVING bool_and(is_to_end) OR day < $now::DATE - 7 AND max(last_hour) > 0
