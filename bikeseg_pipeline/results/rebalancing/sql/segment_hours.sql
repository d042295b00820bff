-- The mean over each segment's stations.
SELECT
    segment_id,
    day_kind,
    hour,
    round(avg(COLUMNS(['minutes_empty', 'minutes_full', 'bikes', 'net_flow'])::DECIMAL(18, 2)), 2)
FROM station_hours
JOIN station_segments USING (station_id)
GROUP BY segment_id, day_kind, hour
ORDER BY segment_id, day_kind DESC, hour
