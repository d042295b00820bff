-- How a new version's $spans lie to the $old rows, of which they cover the $overlap. A series moves on if it both begins and ends later.
WITH old AS (SELECT series, min(time) AS first_time, max(time) AS last_time, count(*) AS rows FROM $old GROUP BY series)
SELECT
    (SELECT count(*) FROM $overlap) / sum(old.rows) AS overlap_share,
    coalesce(avg((new.first_time > old.first_time AND new.last_time > old.last_time)::INTEGER), 0) AS share_moving_on,
    min(new.first_time) - min(old.first_time) AS start_shift,
    max(new.last_time) - max(old.last_time) AS end_shift
FROM old FULL JOIN $spans AS new USING (series)
