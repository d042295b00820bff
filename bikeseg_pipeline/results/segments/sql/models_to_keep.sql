-- The $stored models, of which those in $valid still are, and the latest analysis as a new one if $is_new.
-- Kept are the last two of each day analysed, for 60 such days: enough to go back to before a correction.
WITH models AS (
    SELECT * REPLACE (list_contains($valid::INTEGER[], revision) AS is_valid) FROM $stored
    UNION ALL BY NAME
    SELECT
        (SELECT coalesce(max(revision), 0) + 1 FROM $stored) AS revision,
        first_day,
        last_day,
        $settings AS settings,
        $data_digest AS data_digest,
        reason,
        true AS is_valid,
        station_id,
        segment_id,
        generated_name AS name
    FROM station_segments JOIN segments USING (segment_id) CROSS JOIN segmentation
    WHERE $is_new
),
ranked AS (
    SELECT *, max(revision) OVER (PARTITION BY last_day) AS last_revision
    FROM models
    QUALIFY dense_rank() OVER (PARTITION BY last_day ORDER BY revision DESC) <= 2
)
SELECT * EXCLUDE (last_revision)
FROM ranked
QUALIFY dense_rank() OVER (ORDER BY last_revision DESC) <= 60
ORDER BY revision, station_id
