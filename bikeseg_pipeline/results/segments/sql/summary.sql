-- The verdict, what the latest change to the standing segments was, and each segment's id, name and stations.
SELECT 'Segments', verdict FROM segmentation
UNION ALL
SELECT 'Segments', CASE reason
    WHEN 'own settings' THEN 'Drawn for this run alone; the standing segments are kept.'
    WHEN 'first fit' THEN NULL
    ELSE format('{}: {:,} of {:,} stations moved.', if(reason = 'update', 'Updated', 'Revised (' || reason || ')'), moved, stations)
END
FROM segmentation, (
    -- Between the last two stored models.
    SELECT count_if(before.segment_id <> now.segment_id) AS moved
    FROM segment_models AS now
    JOIN segment_models AS before ON before.station_id = now.station_id AND before.revision = now.revision - 1
    WHERE now.revision = (SELECT max(revision) FROM segment_models)
)
UNION ALL
(
    SELECT 'Segments', format('[{}] {} ({:,})', segment_id, name, stations)
    FROM segments
    ORDER BY stations DESC, segment_id
)
