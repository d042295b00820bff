-- The tickets used in $month, numbered from 0.
SELECT ticket_id, (row_number() OVER (ORDER BY ticket_id) - 1)::INTEGER AS ticket
FROM (
    SELECT DISTINCT ticket_id
    FROM trips
    WHERE day BETWEEN $month AND last_day($month) AND rider_id IS NOT NULL AND ticket_id IS NOT NULL
)
