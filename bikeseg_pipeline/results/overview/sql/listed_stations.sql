-- The stations that the analyses saw, in the order of their names.
SELECT
    station_id,
    coalesce(name, 'Station ' || station_id) AS name,
    CASE WHEN lon IS NOT NULL THEN round(lat, 6) END AS lat,
    round(lon, 6) AS lon,
    capacity,
    segment_id,
    confidence,
    role,
    stock_level,
    left_out_reason
FROM station_overview
WHERE coalesce(segment, left_out_reason) IS NOT NULL
    OR (first_day <= (SELECT max(day) FROM analysis_days) AND last_day >= (SELECT min(day) FROM analysis_days))
ORDER BY name COLLATE NOACCENT.NOCASE, station_id
