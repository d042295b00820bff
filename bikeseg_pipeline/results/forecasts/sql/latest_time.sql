-- The time of the latest of the stations' last $readings. A few stations whose clocks run ahead do not set it.
WITH times AS (SELECT time FROM $readings)
SELECT max(time)
FROM times
WHERE time <= (SELECT list(time ORDER BY time)[count(*) * 3 // 4 + 1] FROM times) + to_minutes($hold_minutes)
