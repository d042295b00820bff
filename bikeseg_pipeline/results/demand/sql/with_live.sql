-- Each station's last reading up to $until: of those $stored, or of a live feed's latest poll.
FROM (FROM $stored UNION ALL BY NAME FROM live_readings WHERE time <= $until)
QUALIFY row_number() OVER (PARTITION BY station_id ORDER BY time DESC) = 1
