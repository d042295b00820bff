-- The mean over each segment's stations.
SELECT segment_id AS owner, day_kind, max(days) AS days, round(avg(COLUMNS('_peak_')::DECIMAL(18, 3)), 3)
FROM station_rebalancing
JOIN station_segments USING (station_id)
GROUP BY segment_id, day_kind
