-- The $old rows of each day on which most recur among the $new ones with only the year, or the order of day and month, changed.
-- Their time of day is the same in UTC or on the local clock. A row that recurs on several days proves nothing.
WITH likenesses AS (
    SELECT is_new, file_id, row_number, day,
        unnest([hash(series, content, time % 86_400_000_000), hash(series, content, make_timestamptz(time)::TIMESTAMP::TIME, 'local')]) AS likeness
    FROM (SELECT *, false AS is_new FROM $old UNION ALL SELECT *, true FROM $new WHERE EXISTS (FROM $old))
),
new AS (SELECT likeness, min(day) AS right_day FROM likenesses WHERE is_new GROUP BY likeness HAVING min(day) = max(day)),
old AS (
    SELECT file_id, row_number, day,
        bool_or(list_sort([month(day), day(day)]) = list_sort([month(right_day), day(right_day)])) AS recurs
    FROM likenesses LEFT JOIN new USING (likeness)
    WHERE NOT is_new
    GROUP BY ALL
)
SELECT file_id, row_number
FROM old
WINDOW same_day AS (PARTITION BY file_id, day)
QUALIFY 2 * count_if(recurs) OVER same_day > count(*) OVER same_day
