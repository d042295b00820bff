-- The bikes that stand in for a capacity at stations that have one in under $least_share of their slots on the $days.
WITH slots AS NOT MATERIALIZED (FROM station_series SEMI JOIN $days USING (day) WHERE bikes NOT NULL)
SELECT station_id, greatest(list_sum(quantile_cont(bikes, $quantiles)), 1) AS scale
FROM slots
WHERE station_id IN (SELECT station_id FROM slots GROUP BY station_id HAVING count(fill) < $least_share * count(*))
GROUP BY station_id
