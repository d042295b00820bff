-- The dendrogram's nodes in order, a leaf's station given by its number among the $listed ones.
SELECT place, left_node, right_node, round(height, 4)
FROM dendrogram LEFT JOIN $listed USING (station_id)
ORDER BY node
