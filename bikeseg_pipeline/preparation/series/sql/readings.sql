-- The readings $on_days, each with its number among the $stations and the time until which it holds at most.
-- None holds beyond $horizon_ms, and one out of service only ends the one before. Times are milliseconds from $origin_ms.
-- Values are whole numbers: millionths of a bike, and billionths of fill.
SELECT
    station,
    epoch_us(time) AS time,
    epoch_us(time) // 1000 - $origin_ms AS begins,
    if(is_in_service, least(begins + $hold_minutes * 60000, $horizon_ms), begins) AS latest_ends,
    round(bikes * 1e6) AS bikes,
    round(fill * 1e9) AS fill,
    (coalesce(status.bikes, status.fill) = 0)::DOUBLE AS is_empty,
    status.is_full::DOUBLE AS is_full
FROM status JOIN $stations USING (station_id)
WHERE $on_days
