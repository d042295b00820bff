-- Days of the period that are missing, or known for less than half of what an ordinary day is.
-- The last day is still filling up, and a gap of over a week is a break between two sets of data.
WITH expected AS (
    SELECT day + unnest(range(CASE WHEN gap <= 8 THEN gap ELSE 1 END))::INTEGER AS day
    FROM (SELECT day, lead(day) OVER (ORDER BY day) - day AS gap FROM analysis_days)
    WHERE gap IS NOT NULL
)
SELECT
    day,
    coalesce(greatest(slots_with_status, slots_with_flow), 0) AS slots_known,
    median(greatest(slots_with_status, slots_with_flow)) OVER () AS slots_on_an_ordinary_day
FROM expected LEFT JOIN series_days USING (day)
QUALIFY slots_known < 0.5 * slots_on_an_ordinary_day
ORDER BY day
