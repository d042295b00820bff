-- The names and positions of each id on each day, by the loads whose $usage of it still counts on that day.
WITH monthly AS (
    SELECT
        load_id,
        station_id,
        name,
        cell,
        coalesce(fsum(lat * rows) / sum(rows), min(lat)) AS lat,
        coalesce(fsum(lon * rows) / sum(rows), min(lon)) AS lon,
        arg_max(capacity, (last_seen, capacity)) AS capacity,
        min(first_seen) AS first_seen,
        max(last_seen) AS last_seen,
        bit_or(day_bits) AS day_bits,
        sum(rows) AS rows
    FROM station_observations AS seen
    WHERE load_id IN (SELECT load_id FROM $usage) AND (name NOT NULL OR lat NOT NULL OR capacity NOT NULL)
    GROUP BY load_id, station_id, name, cell, if(cell IS NULL, (seen.lat, seen.lon), NULL), date_trunc('month', seen.first_seen::DATE)
),
-- Observations stored by version 0.1 have neither days nor rows.
daily AS (
    SELECT
        day,
        station_id,
        name,
        cell,
        round(lat, 10) AS lat,
        round(lon, 10) AS lon,
        capacity,
        coalesce(rows / bit_count(day_bits), readings + departures + arrivals) AS rows,
        if(seen.last_seen::DATE = day, seen.last_seen, used.first_seen) AS last_seen
    FROM $usage AS used JOIN monthly AS seen USING (load_id, station_id)
    WHERE seen.first_seen <= used.last_seen AND used.first_seen <= seen.last_seen
        AND coalesce((day_bits >> (day(day) - 1)) & 1, 1) = 1
)
SELECT
    day,
    station_id AS source_id,
    name,
    coalesce(cell, hash(daily.lat, daily.lon)) AS cell,
    daily.cell IS NULL AS is_exact,
    fsum(lat * rows) / fsum(rows) AS lat,
    fsum(lon * rows) / fsum(rows) AS lon,
    arg_max(capacity, (last_seen, capacity)) AS capacity,
    fsum(rows) AS rows,
    max(last_seen) AS last_seen
FROM daily
GROUP BY 1, 2, 3, 4, 5
