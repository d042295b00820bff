-- When the forecast was issued, and its slots on the local clock. No row without a forecast.
SELECT
    strftime(max(issued_at), '%A %-d %B %Y, %H:%M') AS issued,
    epoch_ms(max(issued_at)) AS issued_ms,
    list(strftime(slot_start, '%a %H:%M') ORDER BY slot_start) AS slots,
    bool_or(has_bikes) AS has_bikes
FROM (SELECT slot_start, max(issued_at) AS issued_at, count(bikes) > 0 AS has_bikes FROM forecasts GROUP BY slot_start)
HAVING count(*) > 0
