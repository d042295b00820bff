-- Each station's activity on each of the $station_days. A station counts with nine in ten of the day's known slots.
-- One without a capacity has its most bikes for it.
WITH measured AS (
    SELECT
        day,
        station_id,
        slots,
        known_slots,
        departures,
        active_slots,
        coalesce(departures + coalesce(arrivals, 0), mean_change * (known_slots - 1) / if(is_in_bikes, docks, 1))::DECIMAL(18, 6)
            AS activity
    FROM $station_days
    JOIN (SELECT day, max(slots) AS known_slots FROM $station_days GROUP BY day) USING (day)
    LEFT JOIN (SELECT station_id, greatest(max(most_bikes), 1) AS docks FROM station_days GROUP BY ALL) USING (station_id)
)
FROM measured WHERE activity NOT NULL AND slots >= 0.9 * known_slots
