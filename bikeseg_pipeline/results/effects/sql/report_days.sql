-- The latest $days, and any analysed ones before them. Changes of fill are in per cent.
WITH shown AS (
    SELECT *, if(measure = 'trips', 1, 100) AS scale
    FROM network_days
    QUALIFY row_number() OVER (ORDER BY day DESC) <= $days OR day IN (SELECT day FROM analysis_days)
)
SELECT
    day::VARCHAR AS day,
    holiday,
    is_rainy::INTEGER AS is_rainy,
    round(precipitation_mm) AS rain_mm,
    round(temperature_c) AS temperature_c,
    round(scale * shown.activity) AS activity,
    round(scale * expected, 1) AS expected,
    round(scale * expected_low, 1) AS low,
    round(scale * expected_high, 1) AS high,
    change,
    day_type AS kind,
    is_unusual::INTEGER AS is_unusual
FROM shown LEFT JOIN day_types USING (day)
ORDER BY day
