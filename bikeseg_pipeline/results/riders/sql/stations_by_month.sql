-- What gives a zone to each station that is in use in each of the months, the $days.
SELECT day, station_id, name, lat, lon, zone FROM $days JOIN stations ON first_day <= last_day(day) AND last_day >= day
