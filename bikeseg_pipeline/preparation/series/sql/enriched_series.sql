-- The series, with all that is known of each slot.
WITH about_slots AS (
    SELECT
        slot_start,
        hour,
        minute,
        isodow(slots.day) AS weekday,
        holidays.day IS NOT NULL AS is_holiday,
        weekday <= 5 AND NOT is_holiday AS is_working_day,
        CASE
            WHEN sunrise IS NULL AND sunset IS NULL THEN is_sun_up_at_noon
            -- In the far north, the sun may set after midnight and rise again soon after.
            WHEN sunset < sunrise THEN slot_middle < sunset OR slot_middle >= sunrise
            ELSE coalesce(slot_middle >= sunrise, true) AND coalesce(slot_middle < sunset, true)
        END AS is_daylight,
        weather.* EXCLUDE (hour_start, day)
    FROM (SELECT *, slot_start + INTERVAL 10 MINUTE AS slot_middle FROM series_slots) AS slots
    LEFT JOIN holidays ON holidays.day = slots.day
    LEFT JOIN sun_times ON sun_times.day = slots.day
    LEFT JOIN weather ON epoch_ms(hour_start) // 3600000 = epoch_ms(slot_middle) // 3600000
)
FROM station_series JOIN about_slots USING (slot_start)
