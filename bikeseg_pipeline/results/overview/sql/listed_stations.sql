-- The stations that the analyses saw, in the order of their names.
SELECT
    station_id,
    label AS name,
    CASE WHEN lon IS NOT NULL THEN round(lat, 6) END AS lat,
    round(lon, 6) AS lon,
    capacity,
    segment_id,
    confidence,
    role,
    stock_level,
    left_out_reason,
    first_day <= (SELECT max(day) FROM analysis_days) AND last_day >= (SELECT min(day) FROM analysis_days) AS is_active,
    minutes_empty,
    minutes_full,
    lost_trips,
    lost_trips_low,
    lost_trips_high,
    lost_pickups,
    lost_returns
FROM station_overview
LEFT JOIN (SELECT * EXCLUDE (lost_trips) FROM station_losses) USING (station_id)
WHERE coalesce(segment, left_out_reason) IS NOT NULL OR is_active
ORDER BY label COLLATE NOACCENT.NOCASE, station_id
