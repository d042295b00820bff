-- How many biclusters and patterns there are, and the largest pattern.
SELECT 'Biclusters', format(
    '{:,} in {} pattern{}; the largest ({:.0f} % of day curves): {}',
    (SELECT count(*) FROM biclusters), count(*), if(count(*) = 1, '', 's'), 100 * max(curve_share), first(name ORDER BY curve_share DESC, pattern_id)
)
FROM bicluster_patterns
