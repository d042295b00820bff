-- The readings in service $on_days, each with its number among the $stations and the time that it holds.
-- None holds beyond $horizon_ms. Times are milliseconds from $origin_ms. Values are whole numbers: millionths of a
-- bike, and billionths of fill.
SELECT
    station,
    epoch_us(time) // 1000 - $origin_ms AS begins,
    least(lead(begins) OVER (PARTITION BY station ORDER BY time), begins + $hold_minutes * 60000, $horizon_ms) AS ends,
    round(bikes * 1e6) AS bikes,
    round(fill * 1e9) AS fill,
    (coalesce(status.bikes, status.fill) = 0)::DOUBLE AS is_empty,
    status.is_full::DOUBLE AS is_full
FROM status JOIN $stations USING (station_id)
WHERE $on_days
QUALIFY is_in_service AND ends > begins
