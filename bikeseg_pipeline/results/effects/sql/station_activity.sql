-- Each station's activity on each of the $station_days, $by_trips or else by polls. A station counts with nine in ten of
-- the day's known slots. One without a capacity has its most bikes for it.
WITH measured AS (
    SELECT
        day,
        station_id,
        if($by_trips, trip_slots, status_slots) AS slots,
        max(slots) OVER (PARTITION BY day) AS known_slots,
        if($by_trips, departures, NULL) AS departures,
        if($by_trips, NULL, changing_slots) AS changing_slots,
        if(
            $by_trips,
            departures + coalesce(arrivals, 0),
            coalesce(fill_changes, bike_changes / docks) * known_slots / slots
        )::DECIMAL(18, 6) AS activity
    FROM $station_days
    JOIN (SELECT station_id, greatest(max(most_bikes), 1) AS docks FROM station_days GROUP BY ALL) USING (station_id)
)
FROM measured WHERE activity NOT NULL AND slots >= 0.9 * known_slots
