-- Each id under each name, in each cell and month. Bit 0 of `day_bits` is the month's first day.
SELECT
    source_id,
    coalesce(name, '') AS name,
    date_trunc('month', day)::DATE AS month,
    -- Sums differ in their last digits with the files' split. On a binary grid, no decimal position is a tie to round.
    round(fsum(lat * rows) / fsum(rows) * 2 ^ 30) / 2 ^ 30 AS lat,
    round(fsum(lon * rows) / fsum(rows) * 2 ^ 30) / 2 ^ 30 AS lon,
    is_exact,
    arg_max(capacity, (last_seen, capacity)) AS capacity,
    max(last_seen) AT TIME ZONE 'UTC' AS last_seen,
    bit_or(1::BIGINT << (day(day) - 1)) AS day_bits,
    greatest(1, round(fsum(rows))) AS rows
FROM daily_observations
GROUP BY source_id, name, month, cell, is_exact
ORDER BY ALL
