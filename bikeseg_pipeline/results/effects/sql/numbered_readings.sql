-- The known slots of the $days, which meet the condition $on_days, by their position in a ($stations, days, slots) array.
SELECT first_cell + day_offset + epoch_ms(slot_start) // 1_200_000 AS cell, bikes::FLOAT AS bikes, fill::FLOAT AS fill
FROM station_series JOIN $stations USING (station_id) JOIN $days USING (day)
WHERE $on_days AND coalesce(bikes, fill) NOT NULL
