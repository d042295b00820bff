-- How each id was used on each day, from the $usage of each load and the $readings that count.
WITH totals AS (
    SELECT
        day,
        station_id,
        sum(COLUMNS(['readings', 'departures', 'arrivals', 'round_trips'])),
        max(most_bikes) - min(fewest_bikes) AS bike_range,
        min(first_seen) AS first_seen,
        max(last_seen) AS last_seen
    FROM $usage
    GROUP BY ALL
),
-- An id that stands for several stations has more readings than the others, so most days need no closer look.
uneven_days AS (
    SELECT day FROM totals WHERE readings > 0 GROUP BY day HAVING max(readings) > 1.5 * quantile_disc(readings, 0.5)
),
instants AS (
    SELECT day, station_id, min(bikes) < max(bikes) AS is_clash
    FROM $readings
    WHERE is_in_service AND day IN (FROM uneven_days)
    GROUP BY day, station_id, file_id, time
),
-- Where most ids clash, the times were rounded.
clashing AS (
    SELECT day, station_id, count_if(is_clash) AS clashes
    FROM instants
    GROUP BY day, station_id
    QUALIFY clashes >= count(*) / 4 AND quantile_disc(clashes, 0.5) OVER (PARTITION BY day) = 0
)
SELECT totals.* RENAME (station_id AS source_id), coalesce(clashes, 0) AS clashes
FROM totals LEFT JOIN clashing USING (day, station_id)
