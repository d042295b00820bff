-- What kind of day each of the $days is, and which data covers it.
SELECT
    day,
    holidays.day NOT NULL AS is_holiday,
    isodow(day) <= 5 AND NOT is_holiday AS is_working_day,
    has_status,
    has_trips AND has_arrivals AS has_flow
FROM data_days LEFT JOIN holidays USING (day)
WHERE day IN (FROM $days)
ORDER BY day
