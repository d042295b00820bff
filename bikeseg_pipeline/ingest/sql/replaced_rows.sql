-- The $covered rows, on the days for which the $new version has at least half as many. A few rows replace no day.
SELECT file_id, row_number
FROM $covered JOIN (SELECT day, count(*) AS new_rows FROM $new GROUP BY day) USING (day)
QUALIFY 2 * new_rows >= count(*) OVER (PARTITION BY day)
