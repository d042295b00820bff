-- The loads from $first_file_id on in which thousands of ids occur at one moment each, and not all in one poll.
-- The reader judges each file alone, which an archive of small files gets past.
SELECT load_id, count(*) AS ids
FROM (
    SELECT load_id, min(first_seen) AS time
    FROM station_observations
    WHERE load_id >= $first_file_id
    GROUP BY load_id, station_id
    HAVING time = max(last_seen)
)
GROUP BY load_id
HAVING ids >= 3000 AND quantile_disc(time, 0.75) - quantile_disc(time, 0.25) > INTERVAL 3 HOUR
