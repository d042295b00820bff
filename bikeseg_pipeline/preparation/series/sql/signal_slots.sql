-- The known values of the $slots, by their position in a ($stations, $days, 72) array.
-- The hour that the clocks repeat gives each of its positions twice.
SELECT (first_cell + day_offset) * 72 + hour * 3 + minute // 20 AS cell, value::FLOAT AS value
FROM $slots
JOIN $stations USING (station_id)
JOIN $days USING (day)
WHERE value IS NOT NULL
