-- The stations that are closed on each of the $days.
SELECT day, station_id FROM $days JOIN station_closures ON day BETWEEN first_day AND last_day
