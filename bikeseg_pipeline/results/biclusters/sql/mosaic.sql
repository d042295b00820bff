-- Each known day curve's bicluster, by its station's number among the $listed and its day's in the period.
SELECT place, day_number, bicluster_id
FROM bicluster_cells
JOIN $listed USING (station_id)
JOIN (SELECT day, row_number() OVER (ORDER BY day) - 1 AS day_number FROM analysis_days) USING (day)
