-- The known values of fill or of net flow, by their position in a ($stations, $days, 72) array.
-- The hour that the clocks repeat gives each of its positions twice. A station with one of the $scales has no fill of its own.
SELECT
    (first_cell + day_offset) * 72 + hour * 3 + minute // 20 AS cell,
    CASE WHEN NOT $is_fill THEN net_flow WHEN scale IS NULL THEN fill WHEN bikes > scale THEN 1 ELSE bikes / scale END::FLOAT AS value
FROM enriched_series
JOIN $stations USING (station_id)
JOIN $days USING (day)
LEFT JOIN $scales USING (station_id)
WHERE value IS NOT NULL
