-- The commonest time from an $old row to the $new row that says the same, where only one of each does.
WITH old AS (SELECT series, content, min(time) AS time FROM $old GROUP BY ALL HAVING count(*) = 1),
new AS (SELECT series, content, min(time) AS time FROM $new GROUP BY ALL HAVING count(*) = 1)
SELECT new.time - old.time AS shift FROM old JOIN new USING (series, content) GROUP BY shift ORDER BY count(*) DESC, shift LIMIT 1
