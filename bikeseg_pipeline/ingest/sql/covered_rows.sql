-- The $old rows on the $days and within the $spans. A series that has gone takes the usual span.
-- A trip must also end within it, since many files have the trips that ended in their time.
SELECT old.*
FROM $old AS old LEFT JOIN $spans USING (series)
WHERE day IN (FROM $days)
    AND time >= coalesce(first_time, (SELECT quantile_disc(first_time, 0.5) FROM $spans))
    AND time <= coalesce(last_time, (SELECT quantile_disc(last_time, 0.5) FROM $spans))
    AND end_time >= coalesce(first_end, time)
