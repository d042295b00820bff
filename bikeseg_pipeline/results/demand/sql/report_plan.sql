-- The stops of the stored plan, in order of their worth.
SELECT * EXCLUDE (read_at), strftime(read_at, '%A %-d %B %Y, %H:%M') AS read, epoch_ms(read_at) AS read_ms
FROM plan_stops
ORDER BY trips_saved DESC, station_id
