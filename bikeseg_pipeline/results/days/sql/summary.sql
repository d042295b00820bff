-- The usual days of each kind, and the unusual ones.
SELECT 'Days', string_agg(format('{} ({})', day_type, days), '; ' ORDER BY days DESC, day_type)
FROM (SELECT day_type, count(*) AS days FROM day_types WHERE NOT is_unusual GROUP BY day_type)
UNION ALL
SELECT 'Days', format('{} unusual{} {}', count(*), if(count(*) > 1, ', the latest', ':'), max(day))
FROM day_types
WHERE is_unusual
