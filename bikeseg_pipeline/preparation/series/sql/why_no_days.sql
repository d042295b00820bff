-- Why the analyses have no day to work on.
SELECT CASE
    WHEN count(*) = 0 THEN 'no readings or trips have been loaded'
    WHEN NOT bool_or(has_status OR has_arrivals) THEN 'fare taps have no end, so they give no fill or flow'
    ELSE format('no day of the period has data; the series runs from {} to {}', min(day), max(day))
END
FROM data_days
