-- One row if $month has rider ids: its totals, the stations that trips start at, and a digest of those trips.
-- A station that no file names has its id for a name.
WITH totals AS (
    SELECT
        start_station_id AS station_id,
        ticket_id,
        bit_or(1::BIGINT << dayofmonth(day)) AS day_bits,
        count(*) AS trips,
        sum(hash(rider_id, started_at, start_station_id, ticket_id)) AS digest
    FROM trips
    WHERE day BETWEEN $month AND last_day($month) AND rider_id IS NOT NULL
    GROUP BY ALL
)
SELECT
    bit_count(bit_or(day_bits)) AS days,
    sum(trips)::BIGINT AS trips,
    coalesce(sum(trips) FILTER (coalesce(nullif(s.name, station_id), s.zone, s.lat::VARCHAR) IS NULL), 0)::BIGINT
        AS unmatched_stop_trips,
    coalesce(sum(trips) FILTER (t.ticket_id IS NOT NULL AND p.ticket_id IS NULL), 0)::BIGINT
        AS unmatched_product_trips,
    list(DISTINCT station_id) AS station_ids,
    concat_ws(' ', sum(t.digest), sum(DISTINCT hash(p))) AS digest
FROM totals AS t
LEFT JOIN stations AS s USING (station_id)
LEFT JOIN products AS p ON p.ticket_id = t.ticket_id
HAVING count(*) > 0
