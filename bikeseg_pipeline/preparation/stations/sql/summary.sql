-- The ids that were joined or split, and by name those that are no station.
(
    SELECT 'Station ids', format('{:,} {}', count(DISTINCT source_id), if(reason = 'id reused', 'reused', 'joined: ' || reason))
    FROM station_aliases WHERE station_id NOT NULL GROUP BY reason ORDER BY reason
)
UNION ALL
(
    SELECT
        'Station ids',
        reason || ': ' || array_to_string(list(label ORDER BY label)[:2], ', ') || if(count(*) > 2, format(' and {:,} more', count(*) - 2), '')
    FROM (SELECT DISTINCT reason, coalesce(name || ' (' || source_id || ')', source_id) AS label FROM station_aliases WHERE station_id IS NULL)
    GROUP BY reason
    ORDER BY reason
)
