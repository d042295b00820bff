-- The network's last reading, on those of the $days that no reading may be carried into.
SELECT day, last_time FROM $days JOIN (SELECT max(last_time) AS last_time FROM status_counts) ON day >= last_time::DATE
