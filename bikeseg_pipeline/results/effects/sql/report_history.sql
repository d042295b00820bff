-- What the effects rest on, and how well the ordinary days were foreseen.
SELECT
    count(*) AS days,
    min(day)::VARCHAR AS first_day,
    max(day)::VARCHAR AS last_day,
    any_value(measure) AS measure,
    count(is_rainy) AS days_with_weather,
    count(*) FILTER (is_rainy) AS rainy_days,
    median(abs(change)) FILTER (holiday IS NULL) AS median_change
FROM network_days
