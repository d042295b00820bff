-- Stored $rows, in which a station whose id has since been replaced has its new one.
WITH replaced AS (
    SELECT source_id, min(station_id) AS station_id
    FROM station_aliases
    WHERE source_id NOT IN (SELECT station_id FROM stations)
    GROUP BY source_id
)
SELECT rows.* REPLACE (coalesce(replaced.station_id, rows.station_id) AS station_id)
FROM $rows AS rows
LEFT JOIN replaced ON replaced.source_id = rows.station_id
