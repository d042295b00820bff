-- Each segment's effects of rain and holidays that could be measured.
SELECT segment_id, list({effect: effect, change: change, days: days_with} ORDER BY effect)
FROM segment_effects
WHERE change IS NOT NULL
GROUP BY segment_id
