-- What the lists say of each id, for as long as they say the same. The $order is that of lists of one day, or of none.
SELECT
    station_id AS source_id,
    nullif(name, station_id) AS name,
    lat,
    lon,
    capacity,
    zone,
    short_name,
    legacy_id,
    min(day) AS first_day,
    max(day) AS last_day,
    hash(min((day, list_rank))) AS first_list,
    hash(max((day, list_rank))) AS last_list,
    row_number() OVER (ORDER BY last_day NULLS LAST, max((day, list_rank, row_number))) AS rank
FROM raw_stations JOIN $order USING (file_id)
WHERE replaced_by IS NULL
GROUP BY station_id, name, lat, lon, capacity, zone, short_name, legacy_id, if(day IS NULL, file_id, 0)
ORDER BY rank
