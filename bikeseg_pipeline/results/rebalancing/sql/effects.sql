-- Rainy days against dry ones of the same kind, and holidays from Monday to Friday against working days.
-- An effect without days keeps its row, so that its counts say why it has no figure.
WITH sides AS (
    SELECT
        day,
        unnest(['rain on working days', 'rain on days off', 'holiday']) AS effect,
        unnest([
            if(is_working_day, is_rainy, NULL),
            if(is_working_day, NULL, is_rainy),
            CASE WHEN is_working_day THEN false WHEN is_holiday AND isodow(day) <= 5 THEN true END
        ]) AS is_with
    FROM analysis_days
    LEFT JOIN $day_weather USING (day)
)
SELECT
    segment_id,
    effect,
    count(*) FILTER (is_with) AS days_with,
    count(*) FILTER (NOT is_with) AS days_without,
    round(avg(activity::DECIMAL(18, 6)) FILTER (is_with), 4) AS activity_with,
    round(avg(activity::DECIMAL(18, 6)) FILTER (NOT is_with), 4) AS activity_without,
    round(activity_with / nullif(activity_without, 0) - 1, 3) AS change
FROM segment_days
JOIN sides USING (day)
GROUP BY segment_id, effect
ORDER BY segment_id, effect
