-- How far each new load's $stations lie from the network's, and how many of them it knows.
WITH stations AS MATERIALIZED (FROM $stations),
-- A status file has its positions in the list that came with it.
listed AS (SELECT id, any_value(lat) AS lat, any_value(lon) AS lon FROM stations WHERE load_id > 0 AND first_seen IS NULL GROUP BY id),
middles AS (
    SELECT
        load_id,
        round(median(coalesce(stations.lat, listed.lat)), 2) AS lat,
        round(median(coalesce(stations.lon, listed.lon)), 2) AS lon
    FROM stations LEFT JOIN listed USING (id)
    WHERE load_id > 0
    GROUP BY load_id
    HAVING count(coalesce(stations.lat, listed.lat)) > 0
),
loads AS (
    SELECT load_id, sum(rows_read) AS rows, bool_and(kind <> 'trips' OR layout = 'fare taps') AS has_no_trip_ends
    FROM source_files
    WHERE state = 'loaded'
    GROUP BY load_id
),
earlier AS (FROM stations WHERE load_id = 0),
-- In a new network, the largest load says which stations it has, and where the city is.
known AS (
    FROM earlier
    UNION ALL
    FROM stations WHERE NOT EXISTS (FROM earlier) AND load_id = (
        SELECT arg_max(load_id, (rows, -load_id)) FROM loads SEMI JOIN (FROM stations WHERE first_seen NOT NULL) USING (load_id)
    )
),
city AS (
    SELECT DISTINCT round(lat, 1) AS lat, round(lon, 1) AS lon FROM earlier WHERE lat NOT NULL
    UNION ALL
    (SELECT lat, lon FROM middles JOIN loads USING (load_id) WHERE NOT EXISTS (FROM earlier) ORDER BY rows DESC, load_id LIMIT 1)
),
distances AS (
    SELECT load_id, $km_per_degree * min(sqrt((own.lat - city.lat) ^ 2 + ((own.lon - city.lon) * cos(radians(own.lat))) ^ 2)) AS km
    FROM middles AS own, city
    GROUP BY load_id
),
-- A new list that has some of the network's stations vouches for its others.
vouched AS (
    FROM known
    UNION ALL
    FROM stations WHERE first_seen IS NULL AND load_id IN (SELECT load_id FROM stations SEMI JOIN known USING (id))
),
-- Many cities number their stations from 1, so an id under quite another name is no match.
matched AS (
    SELECT own.load_id, own.id
    FROM stations AS own JOIN vouched USING (id)
    WHERE coalesce(
        contains(own.name, vouched.name) OR contains(vouched.name, own.name) OR jaro_similarity(own.name, vouched.name) > 0.7, true
    )
)
SELECT
    load_id,
    any_value(km) AS km,
    count(DISTINCT id) AS stations,
    (SELECT count(DISTINCT id) FROM known) AS known_stations,
    count(DISTINCT id) FILTER ((load_id, id) IN (SELECT (load_id, id) FROM matched) OR name IN (SELECT name FROM vouched)) AS in_common,
    -- Readings and taps may come in a file for each district. A list harms nothing.
    coalesce(any_value(has_no_trip_ends) AND min(first_seen)::DATE <= (SELECT max(last_seen)::DATE FROM known)
        AND max(last_seen)::DATE >= (SELECT min(first_seen)::DATE FROM known), true) AS may_be_a_district
FROM stations JOIN loads USING (load_id) LEFT JOIN distances USING (load_id)
GROUP BY load_id
