-- The listed capacity of each id's station, on each of the $station_days.
SELECT day, written_id, listed.capacity AS listed_capacity, is_dockless AS is_listed_dockless
FROM $station_days ASOF JOIN listed_capacities AS listed ON source_id = station_id AND day >= since
