-- The stations that have rows on each of the $days: all from the month in which they are first seen.
SELECT day, station_id FROM $days JOIN stations ON day >= date_trunc('month', first_day)
