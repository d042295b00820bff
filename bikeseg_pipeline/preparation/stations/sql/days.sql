-- The days on which each id was in use. Round trips count among `trips`, but not as departures or arrivals.
SELECT
    source_id,
    day,
    readings,
    departures + arrivals AS trips,
    departures - round_trips AS departures,
    arrivals - round_trips AS arrivals,
    if(readings > 1, bike_range, NULL) AS bike_range,
    clashes,
    first_seen AT TIME ZONE 'UTC' AS first_seen,
    last_seen AT TIME ZONE 'UTC' AS last_seen
FROM source_station_days
WHERE first_seen NOT NULL
ORDER BY source_id, day
