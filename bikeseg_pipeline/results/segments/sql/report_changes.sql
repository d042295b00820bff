-- The stations that changed segment when this period was analysed, and those whose use changed abruptly in it.
WITH changes AS (
    SELECT 'moved' AS change, station_id, NULL::DATE AS day
    FROM segment_history SEMI JOIN segmentation USING (first_day, last_day)
    WHERE revision = (SELECT max(revision) FROM segment_history)
        AND from_segment_id IS NOT NULL AND to_segment_id IS NOT NULL
    UNION ALL
    SELECT 'shifted', station_id, changed_around FROM station_segments WHERE changed_around IS NOT NULL
)
SELECT changes.*, label AS name
FROM changes JOIN station_overview USING (station_id)
ORDER BY change, day DESC, lost_trips DESC, station_id
