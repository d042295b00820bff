-- Riders who are in a segment in two months running. Small flows are withheld.
SELECT later.month, earlier.segment_id AS from_segment_id, later.segment_id AS to_segment_id, count(*) AS riders
FROM rider_segments AS earlier
JOIN rider_segments AS later
    ON later.rider_id = earlier.rider_id AND later.month = last_day(earlier.month) + 1
GROUP BY ALL
HAVING count(*) >= $min_riders
ORDER BY ALL
