-- When the last day that trips cover up to $until ends, or when they break off within it.
SELECT least(coalesce(trips_until, (day + 1)::TIMESTAMPTZ), now())
FROM data_days
WHERE has_trips AND day <= $until::DATE
ORDER BY day DESC
LIMIT 1
