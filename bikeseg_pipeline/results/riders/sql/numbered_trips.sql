-- The riders' trips of $month as numbers: the rider, the hour of the week, the zone and the ticket, if any.
-- They come from $riders, $zones and $tickets; a trip without a station is in zone $unknown_zone.
-- Local time is looked up by quarter-hour, as converting every trip's time costs far more.
-- As inner joins, these would be turned round, and hash the trips.
WITH quarters AS (
    SELECT epoch_us(time) // 900_000_000 AS quarter, (24 * (isodow(time) - 1) + hour(time))::UTINYINT AS hour
    FROM range(($month - 1)::TIMESTAMPTZ, ($month + 32)::TIMESTAMPTZ, INTERVAL 15 MINUTE) AS q(time)
)
SELECT rider, hour, coalesce(zones.zone, $unknown_zone)::INTEGER AS zone, ticket
FROM trips
LEFT JOIN $riders USING (rider_id)
LEFT JOIN quarters ON quarter = epoch_us(started_at) // 900_000_000
LEFT JOIN $zones AS zones ON zones.station_id = start_station_id
LEFT JOIN $tickets USING (ticket_id)
WHERE day BETWEEN $month AND last_day($month) AND trips.rider_id IS NOT NULL
