-- The latest month's riders, and its segments.
WITH latest AS (FROM rider_segment_profiles QUALIFY month = max(month) OVER ())
SELECT 'Riders', format('{:,} segmented in {}', sum(riders)::BIGINT, strftime(month, '%B %Y')) FROM latest GROUP BY month
UNION ALL
(SELECT 'Riders', format('{} ({:,})', name, riders) FROM latest ORDER BY riders DESC, name)
