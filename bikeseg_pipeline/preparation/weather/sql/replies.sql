-- The $rows that lie on the $days that were asked for, or less than an hour off: a day's last sums are
-- timed on the next, and in India its first hour begins on the one before. A row after $now is a forecast.
FROM $rows JOIN $intervals USING (file_id)
WHERE time <= $now
    AND ((time - INTERVAL 59 MINUTE)::DATE IN (FROM $days) OR (time + INTERVAL 59 MINUTE)::DATE IN (FROM $days))
