-- The $readings as whole numbers: bikes, which are -1 out of service, and free docks, which are NULL if a station
-- cannot be full. No station has a thousand of either.
SELECT
    station_id,
    time,
    if(is_in_service AND status.bikes < 1000, round(status.bikes), -1)::SMALLINT AS bikes,
    CASE WHEN is_full THEN 0 WHEN NOT is_dockless THEN round(coalesce(docks, capacity - status.bikes)) END AS shown_free,
    if(shown_free < 1000, greatest(shown_free, 0), NULL)::SMALLINT AS free
FROM $readings AS status
