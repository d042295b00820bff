-- The effects that have a figure: the weather, and then the holidays from the quietest. The network has no segment.
SELECT segment_id, effect, kind, change, change_low, change_high, days_with
FROM (FROM network_effects UNION ALL BY NAME FROM segment_effects)
WHERE change NOT NULL AND kind <> 'all holidays'
ORDER BY segment_id, kind = 'holiday', kind, if(kind = 'holiday', change, 0), effect DESC
