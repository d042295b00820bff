-- The counts that $month's riders are segmented by, in an order that does not depend on how trips arrived.
SELECT rider_id, trips_by_hour, trips_by_zone, trips_by_ticket
FROM rider_features
WHERE month = $month
ORDER BY rider_id
