-- How much the readings $on_days cover, day by day. Hours are counted, as the number of readings depends on the poller.
SELECT day, sum(bit_count(hours)) AS station_hours, max(last_time) AS last_time
FROM (
    SELECT day, bit_or(1::BIGINT << (epoch_us(time) // 3_600_000_000 % 32)) FILTER (is_in_service) AS hours, max(time) AS last_time
    FROM status
    WHERE $on_days
    GROUP BY day, station_id
)
GROUP BY day
