-- Riders who are in a segment in two months running, with the sizes of both segments. Nothing is withheld yet.
WITH members AS (
    SELECT month, rider_id, segment_id, size
    FROM rider_segments
    JOIN (SELECT month, segment_id, riders AS size FROM rider_segment_profiles) USING (month, segment_id)
)
SELECT
    later.month,
    earlier.segment_id AS from_segment_id,
    later.segment_id AS to_segment_id,
    earlier.size AS from_riders,
    later.size AS to_riders,
    count(*) AS riders
FROM members AS earlier
JOIN members AS later ON later.rider_id = earlier.rider_id AND later.month = last_day(earlier.month) + 1
GROUP BY ALL
