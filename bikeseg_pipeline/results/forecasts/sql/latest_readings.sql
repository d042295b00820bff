-- Each station's last reading up to $until, around the last day before that with readings of many stations.
WITH latest AS (
    SELECT max(day) AS day
    FROM status_counts
    WHERE day <= $until::DATE AND station_hours >= (SELECT count(*) FROM stations WHERE first_day <= $until::DATE) / 4
),
recent AS NOT MATERIALIZED (
    FROM status WHERE day BETWEEN (SELECT day - 1 FROM latest) AND (SELECT day + 1 FROM latest) AND time <= $until
)
FROM recent SEMI JOIN (SELECT station_id, max(time) AS time FROM recent GROUP BY station_id) USING (station_id, time)
