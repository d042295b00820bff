-- The stations' longitude, if the sun there is over four hours off the network's clock. No real zone is.
SELECT round(median(lon), 1) AS longitude, $timezone AS timezone
FROM stations
HAVING abs((date_part('timezone', now()) / 3600 - longitude / 15 + 36) % 24 - 12) > 4
