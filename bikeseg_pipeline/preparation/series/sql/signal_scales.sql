-- The bikes that stand in for a capacity at stations that often have none on the $days: their usual least plus their
-- usual most. Empty stays 0, and a station that swings between 6 and 14 bikes does so around half full.
WITH slots AS NOT MATERIALIZED (FROM station_series SEMI JOIN $days USING (day) WHERE bikes NOT NULL)
SELECT station_id, greatest(list_sum(quantile_cont(bikes, [0.02, 0.998])), 1) AS scale
FROM slots
WHERE station_id IN (SELECT station_id FROM slots GROUP BY station_id HAVING count(fill) < 0.9 * count(*))
GROUP BY station_id
