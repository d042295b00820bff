-- Each segment's effects of rain that could be measured.
SELECT segment_id, list({effect: effect, change: change, days: days_with} ORDER BY effect)
FROM segment_effects
WHERE kind = 'rain' AND change IS NOT NULL
GROUP BY segment_id
