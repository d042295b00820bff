-- How many trips of each day begin or end at each station, from the $trip_ends of each of its ids.
SELECT day, station_id, sum(trips) AS trips FROM $trip_ends WHERE station_id NOT NULL GROUP BY ALL
