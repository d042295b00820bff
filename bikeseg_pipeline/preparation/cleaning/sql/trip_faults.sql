-- The $trips, each with the fault for which it is left out, if any.
SELECT
    *,
    CASE
        WHEN coalesce(ended_at, started_at) > $latest THEN 'in the future'
        WHEN drops_trips THEN exclusion
        WHEN start_station_id IS NULL AND end_station_id IS NULL AND rider_id IS NULL THEN 'no station at either end'
    END AS fault
FROM $trips
