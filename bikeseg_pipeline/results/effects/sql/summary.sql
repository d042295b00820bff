-- The largest effect of rain and the largest of a holiday, of those whose interval leaves out 0.
SELECT 'Effects', string_agg(format('{} {:+.0f} %', effect, 100 * change), '; ' ORDER BY kind DESC) || ' in ' || max(measure)
FROM (
    FROM network_effects
    WHERE kind IN ('rain', 'holiday') AND change_low * change_high > 0
    QUALIFY row_number() OVER (PARTITION BY kind ORDER BY abs(change) DESC, effect) = 1
)
