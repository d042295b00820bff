-- The riders of $month, numbered from 0.
SELECT rider_id, (row_number() OVER (ORDER BY rider_id) - 1)::INTEGER AS rider
FROM (SELECT DISTINCT rider_id FROM trips WHERE day BETWEEN $month AND last_day($month) AND rider_id IS NOT NULL)
