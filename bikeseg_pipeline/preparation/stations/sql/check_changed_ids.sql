-- Months at whose end over half of the stations vanish, while about as many new ones appear.
-- A station seen on one day alone does not vanish: in a poll, that is the old time of one that has stopped reporting.
WITH months AS (SELECT DISTINCT date_trunc('month', first_day)::DATE AS month FROM stations WHERE first_day NOT NULL)
SELECT
    month AS new_ids_in_month,
    count_if(first_day < month AND last_day >= month - 31) AS stations_before,
    count_if(first_day < last_day AND last_day BETWEEN month - 31 AND month) AS stations_gone,
    count_if(date_trunc('month', first_day) = month) AS stations_new
FROM months, stations
GROUP BY month
HAVING least(stations_gone, stations_new) > 0.5 * stations_before AND stations_before > 1
