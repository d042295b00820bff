-- The listed capacity of each id, on each day on which it is used.
SELECT day, source_id AS written_id, listed.capacity AS listed_capacity, is_dockless AS is_listed_dockless
FROM source_station_days ASOF JOIN listed_capacities AS listed ON source_id = station_id AND day >= since
