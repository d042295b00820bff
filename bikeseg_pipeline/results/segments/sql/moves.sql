-- The stations whose segment is not the $recorded one.
SELECT
    (SELECT coalesce(max(revision), 0) + 1 FROM segment_history) AS revision,
    first_day,
    last_day,
    station_id,
    recorded.segment_id AS from_segment_id,
    latest.segment_id AS to_segment_id,
    segments.name AS to_segment_name,
    segmentation.reason
FROM $recorded AS recorded
FULL JOIN station_segments AS latest USING (station_id)
LEFT JOIN segments ON segments.segment_id = latest.segment_id
CROSS JOIN segmentation
WHERE recorded.segment_id IS DISTINCT FROM latest.segment_id
ORDER BY station_id
