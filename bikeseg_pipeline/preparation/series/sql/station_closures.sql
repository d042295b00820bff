-- Spells without a trip or a reading in service, in which a station's usual share of the network's trips would have
-- come to 12 or more. Between two days in use, a spell must also outlast a long weekend.
WITH network AS (
    SELECT day, trips, row_number() OVER (ORDER BY day) AS nth, sum(trips) OVER (ORDER BY day) AS trips_so_far
    FROM (SELECT day, sum(trips) AS trips FROM trip_counts GROUP BY day)
    SEMI JOIN (FROM data_days WHERE has_trips) USING (day)
),
in_use AS (
    SELECT station_id, nth, trips, trips_so_far, own_trips
    FROM (
        SELECT station_id, day, sum(trips) AS own_trips
        FROM (FROM station_trip_counts UNION ALL SELECT day, source_id, 0 FROM $station_days WHERE readings > 0)
        GROUP BY ALL
    )
    JOIN network USING (day)
),
-- The days before the first and after the last count as in use, so that spells at either end have two bounds too.
bounds AS (
    SELECT station_id, nth, trips, trips_so_far, false AS is_edge FROM in_use
    UNION ALL
    SELECT station_id, unnest([0, days + 1]), 0, unnest([0, all_trips]), true
    FROM (SELECT DISTINCT station_id FROM in_use), (SELECT max(nth) AS days, max(trips_so_far) AS all_trips FROM network)
),
spells AS (
    SELECT
        station_id,
        lag(nth) OVER in_order + 1 AS first_nth,
        nth - 1 AS last_nth,
        trips_so_far - trips - lag(trips_so_far) OVER in_order AS network_trips,
        is_edge OR lag(is_edge) OVER in_order AS is_at_edge
    FROM bounds
    WINDOW in_order AS (PARTITION BY station_id ORDER BY nth)
)
SELECT station_id, begins.day AS first_day, ends.day AS last_day
FROM spells
JOIN (SELECT station_id, sum(own_trips) / sum(trips) AS share FROM in_use GROUP BY station_id) USING (station_id)
JOIN network AS begins ON begins.nth = first_nth
JOIN network AS ends ON ends.nth = last_nth
WHERE share * network_trips >= 12 AND (is_at_edge OR last_nth - first_nth >= 4)
