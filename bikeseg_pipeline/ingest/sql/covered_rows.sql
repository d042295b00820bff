-- The $old rows that lie in the time that the $new ones cover.
-- That goes series by series, as each station of a poll has its own time. A series that has gone takes the usual span.
WITH spans AS (SELECT series, min(time) AS first_time, max(time) AS last_time FROM $new GROUP BY series)
SELECT old.*
FROM $old AS old LEFT JOIN spans USING (series)
WHERE day IN (SELECT DISTINCT day FROM $new)
    AND time >= coalesce(first_time, (SELECT quantile_disc(first_time, 0.5) FROM spans))
    AND time <= coalesce(last_time, (SELECT quantile_disc(last_time, 0.5) FROM spans))
