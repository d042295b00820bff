-- The $largest biclusters, and the largest $of_each_type, so that a rare type is shown too.
FROM biclusters
QUALIFY row_number() OVER (PARTITION BY type ORDER BY bicluster_id) <= $of_each_type OR bicluster_id <= $largest
ORDER BY bicluster_id
