-- The rider segments of $months, each with its hours and its top $bars zones and tickets. Tickets are shown
-- by the attribute that has the most values in the month.
WITH hours AS (
    SELECT month, segment_id, list((weekday, hour, share)) AS hours FROM rider_segment_hours GROUP BY ALL
),
zones AS (
    SELECT month, segment_id, list({label: zone, share: share} ORDER BY share DESC, zone)[:$bars] AS zones
    FROM rider_segment_zones
    WHERE zone <> 'unknown'
    GROUP BY ALL
),
telling AS (
    SELECT DISTINCT ON (month) month, attribute
    FROM rider_segment_tickets
    WHERE value <> 'unknown'
    GROUP BY ALL
    ORDER BY month, count(DISTINCT value) DESC, attribute
),
tickets AS (
    SELECT month, segment_id, list({label: value, share: share} ORDER BY share DESC, value)[:$bars] AS tickets
    FROM rider_segment_tickets SEMI JOIN telling USING (month, attribute)
    GROUP BY ALL
)
SELECT month, name, description, riders, rider_share, trips_per_rider, hours, zones, tickets
FROM rider_segment_profiles
LEFT JOIN hours USING (month, segment_id)
LEFT JOIN zones USING (month, segment_id)
LEFT JOIN tickets USING (month, segment_id)
WHERE month IN (SELECT unnest($months::DATE[]))
ORDER BY month DESC, riders DESC, segment_id
