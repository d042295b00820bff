-- Each segment id's signature from the month nearest to $month, among months analysed with these $settings.
SELECT segment_id, block, feature, share
FROM rider_segment_signatures
WHERE month IN (SELECT month FROM rider_analyses WHERE settings = $settings)
QUALIFY rank() OVER (PARTITION BY segment_id ORDER BY abs(month - $month), month) = 1
