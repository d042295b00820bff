-- The days of the series, its gaps, and the days analysed.
SELECT 'Series', format('{:,} stations on {:,} days, {} to {}', (SELECT count(first_day) FROM stations), count(*), min(day), max(day))
FROM series_days
UNION ALL
SELECT 'Series', 'no data from ' || array_to_string(list(span ORDER BY day)[:2], ', ')
    || if(count(*) > 2, format(', or in {:,} later gaps', count(*) - 2), '')
FROM (
    SELECT day, format('{} to {}', day + 1, lead(day) OVER (ORDER BY day) - 1) AS span
    FROM series_days
    QUALIFY lead(day) OVER (ORDER BY day) > day + 1
)
UNION ALL
SELECT 'Analysed', format('{:,} days, {} to {}', count(*), min(day), max(day))
    || if(count(*) < (SELECT count_if(has_status OR has_trips) FROM data_days), '; --from and --to choose others', '')
FROM analysis_days
