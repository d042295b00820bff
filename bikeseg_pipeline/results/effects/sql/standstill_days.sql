-- Days with so few trips that the series takes them for stray rows, though a storm or Christmas is the likelier cause:
-- they lie in a gap of at most four days, and have a trip in the daytime.
SELECT day
FROM data_days
ASOF JOIN (SELECT day AS before FROM data_days WHERE has_trips) ON day > before
ASOF JOIN (SELECT day AS after FROM data_days WHERE has_trips) ON day < after
WHERE NOT has_trips
    AND after - before <= 5
    AND day IN (SELECT day FROM trip_counts WHERE hour(hour_start) BETWEEN 8 AND 19)
