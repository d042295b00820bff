-- Stations whose bikes, or else fill, did not move for three days in a row, which more often means a dead link than no riders.
-- Fill alone would not do: it stays at 1 while the bikes exceed a listed capacity that is too low.
WITH still AS (
    SELECT station_id, day, min(value) AS level
    FROM (SELECT station_id, day, coalesce(round(bikes, 3), fill) AS value FROM station_series)
    WHERE day IN (SELECT day FROM analysis_days)
    GROUP BY ALL
    HAVING min(value) = max(value) AND count(value) >= 36
),
stretches AS (
    SELECT *, day - row_number() OVER (PARTITION BY station_id, level ORDER BY day)::INTEGER AS stretch FROM still
)
SELECT station_id, label, min(day) AS first_frozen_day, count(*) AS days, level
FROM stretches JOIN stations USING (station_id)
GROUP BY station_id, label, level, stretch
HAVING count(*) >= 3
ORDER BY days DESC, station_id
