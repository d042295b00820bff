-- Those of the $readings that are left out, each with its reason.
WITH readings AS NOT MATERIALIZED (
    SELECT *, (is_in_service::BIGINT << 62) + (file_id::BIGINT << 31) + row_number AS rank FROM $readings
),
in_service AS (
    SELECT station_id, day, source, min(time) AS first_time, max(time) AS last_time
    FROM readings
    WHERE is_in_service AND exclusion IS NULL AND time <= $latest
    GROUP BY ALL
),
twins AS (
    SELECT DISTINCT closed.file_id, closed.row_number, true AS is_twin
    FROM readings AS closed JOIN in_service AS live USING (station_id, day)
    WHERE NOT closed.is_in_service
        AND closed.source <> live.source
        AND epoch(closed.time) BETWEEN epoch(first_time) - $hold_minutes * 60 AND epoch(last_time) + $hold_minutes * 60
),
-- Of readings at one time, one in service wins, and then the one loaded last.
winners AS (
    SELECT station_id, time, max(rank) AS best_rank
    FROM readings
    GROUP BY ALL
    HAVING count(*) > 1
)
SELECT
    file_id,
    row_number,
    day,
    CASE
        WHEN time > $latest THEN 'in the future'
        WHEN exclusion NOT NULL THEN exclusion
        WHEN is_twin THEN 'retired twin of a station in service'
        WHEN day NOT IN (SELECT day FROM in_service) THEN 'out of service, on a day with no station in service'
        WHEN rank < best_rank THEN 'repeated reading'
    END AS reason
FROM readings
LEFT JOIN winners USING (station_id, time)
LEFT JOIN twins USING (file_id, row_number)
WHERE reason IS NOT NULL
