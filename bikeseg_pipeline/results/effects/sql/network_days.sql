-- The whole network's days, from each station's $activity, with their holidays and $weather.
-- The days off from the settings have nothing in common, so each is named by its date.
WITH totals AS (
    SELECT
        day,
        any_value(known_slots) AS known_slots,
        any_value(active_slots)::DOUBLE AS changing_slots,
        sum(departures)::DOUBLE AS trips,
        coalesce(trips, avg(activity)) AS activity
    FROM $activity
    GROUP BY day
)
SELECT
    totals.*,
    if(name = 'From the settings', 'Day off on ' || day, name) AS holiday,
    isodow(day) <= 5 AND name IS NULL AS is_working_day,
    precipitation_mm,
    is_rainy::DOUBLE AS is_rainy,
    temperature_c
FROM totals LEFT JOIN holidays USING (day) LEFT JOIN $weather USING (day)
ORDER BY day
