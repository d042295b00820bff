-- Each station's sums on the $days. Sums of decimals do not depend on the order in which threads add them.
WITH slots AS NOT MATERIALIZED (FROM station_series WHERE day IN (FROM $days)),
of_trips AS (
    SELECT day, station_id, count(*) AS trip_slots, sum(departures) AS departures, sum(arrivals) AS arrivals
    FROM slots
    WHERE departures NOT NULL
    GROUP BY ALL
),
changes AS (
    SELECT
        day,
        station_id,
        bikes,
        fill,
        epoch_ms(slot_start) // 1_200_000 % 96 AS slot,
        abs(bikes - lag(bikes) OVER by_time)::DECIMAL(18, 6) AS bike_change,
        abs(fill - lag(fill) OVER by_time)::DECIMAL(18, 6) AS fill_change
    FROM slots
    WHERE coalesce(bikes, fill) NOT NULL
    WINDOW by_time AS (PARTITION BY day, station_id ORDER BY slot_start)
),
of_readings AS (
    SELECT
        day,
        station_id,
        count(*) AS status_slots,
        if(count(fill) >= 0.9 * count(*), sum(fill_change), NULL) AS fill_changes,
        sum(bike_change) AS bike_changes,
        max(bikes) AS most_bikes,
        coalesce(bit_or(1::HUGEINT << slot) FILTER (coalesce(bike_change, fill_change) > 0), 0) AS changing_slots
    FROM changes
    GROUP BY ALL
)
FROM of_trips FULL JOIN of_readings USING (day, station_id)
