-- How many biclusters there are, and how much they cover.
SELECT 'Biclusters', format(
    '{:,} cover {:.0f} % of the day curves, at delta {:.3g}',
    count(*), 100 * sum(curves) / (SELECT count(*) FROM day_curves), max(delta)
)
FROM biclusters
