-- The $largest biclusters, and the largest $of_each type and pattern, so that a rare one is shown too.
-- A template of flow is in bikes an hour, at the mean scale of its curves.
WITH shown AS (
    FROM biclusters
    QUALIFY bicluster_id <= $largest
        OR row_number() OVER (PARTITION BY type ORDER BY bicluster_id) <= $of_each
        OR row_number() OVER (PARTITION BY pattern_id ORDER BY bicluster_id) <= $of_each
),
scales AS (
    SELECT bicluster_id, avg(scale) AS scale
    FROM bicluster_cells JOIN day_curves USING (station_id, day)
    GROUP BY bicluster_id
)
SELECT shown.* REPLACE ([value * coalesce(scale, 1) FOR value IN template] AS template)
FROM shown LEFT JOIN scales USING (bicluster_id)
ORDER BY bicluster_id
