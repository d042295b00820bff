-- Each station's segment as the history last has it. Unlike station_segments, it outlives a skipped analysis.
SELECT station_id, to_segment_id AS segment_id
FROM segment_history
QUALIFY revision = max(revision) OVER (PARTITION BY station_id) AND to_segment_id IS NOT NULL
