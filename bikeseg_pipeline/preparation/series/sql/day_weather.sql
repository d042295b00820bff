-- The weather of each day during its riding hours, 06:00 to 22:00, if 12 of the 16 are known.
-- Here and beside, sums are of decimals, which do not depend on the order in which threads add them.
SELECT
    day,
    CASE WHEN count(weather.precipitation_mm) >= 12 THEN sum(weather.precipitation_mm::DECIMAL(18, 4))::DOUBLE END
        AS precipitation_mm,
    CASE WHEN count(weather.precipitation_mm) >= 12 THEN sum(weather.precipitation_mm::DECIMAL(18, 4)) >= 1 END
        AS is_rainy,
    avg(weather.temperature_c::DECIMAL(18, 4)) AS temperature_c,
    avg(weather.wind_speed_ms::DECIMAL(18, 4)) AS wind_speed_ms
FROM weather
WHERE hour(hour_start) BETWEEN 6 AND 21
GROUP BY day
HAVING count(*) >= 12
