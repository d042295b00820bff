-- How many biclusters there are and how much they cover, then their patterns.
SELECT label, line FROM (
    SELECT 0 AS position, 'Biclusters' AS label, format(
        '{:,} cover {:.0f} % of the day curves, at delta {:.3g}. Their patterns:',
        count(*), 100 * sum(curves) / (SELECT count(*) FROM day_curves), max(delta)
    ) AS line
    FROM biclusters
    UNION ALL
    SELECT pattern_id, 'Biclusters', format('{:3.0f} %  {}', 100 * curve_share, name)
    FROM bicluster_patterns
)
ORDER BY position
