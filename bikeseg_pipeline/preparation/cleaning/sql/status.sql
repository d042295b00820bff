-- Those of the $readings of the $days that are kept. One without a capacity takes that of the lists' $capacities.
WITH sized AS (
    SELECT readings.* REPLACE (coalesce(capacity, listed_capacity, nullif(bikes + docks, 0)) AS capacity)
    FROM $readings AS readings
    ANTI JOIN (FROM left_out_readings WHERE day IN (FROM $days)) USING (file_id, row_number)
    LEFT JOIN (FROM $capacities WHERE day IN (FROM $days)) USING (written_id, day)
)
SELECT
    station_id,
    time,
    day,
    coalesce(bikes, fill * capacity) AS bikes,
    docks,
    capacity,
    CASE WHEN bikes > capacity THEN 1 ELSE coalesce(bikes / capacity, fill) END AS fill,
    is_in_service,
    file_id
FROM sized
