-- For each of the biclusters $ids, at $most so many curves, picked evenly and always alike. Flow is in bikes.
WITH picked AS (
    FROM bicluster_cells
    WHERE bicluster_id IN (SELECT unnest($ids))
    QUALIFY row_number() OVER (PARTITION BY bicluster_id ORDER BY hash(station_id, day), station_id, day) <= $most
)
SELECT bicluster_id, list([value * scale FOR value IN curve] ORDER BY station_id, day)
FROM picked JOIN day_curves USING (station_id, day)
GROUP BY bicluster_id
