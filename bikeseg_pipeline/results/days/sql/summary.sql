-- The usual days of each kind, and the latest unusual ones.
SELECT 'Days', string_agg(format('{} ({})', day_type, days), '; ' ORDER BY days DESC, day_type)
FROM (SELECT day_type, count(*) AS days FROM day_types WHERE NOT is_unusual GROUP BY day_type)
UNION ALL
SELECT 'Days', format('{} unusual, left out of the typical days', count(*))
    || if(count(*) > 6, '. The latest: ', ': ') || array_to_string(list(day ORDER BY day)[-6:], ', ')
FROM day_types
WHERE is_unusual
