-- Each path's rows as read, beside those found in the cleaned tables and those counted as left out.
-- The rows of lists and weather are $kept_as_read.
WITH kept AS (
    SELECT file_id, count(*) AS rows FROM status GROUP BY ALL
    UNION ALL SELECT file_id, count(*) FROM trip_rows ANTI JOIN left_out_trips USING (file_id, row_number) WHERE replaced_by IS NULL GROUP BY ALL
    UNION ALL SELECT file_id, count(*) FROM $kept_as_read GROUP BY ALL
),
reasons AS (
    SELECT path, reason, sum(rows) AS rows
    FROM rejected_rows JOIN (SELECT file_id, path FROM source_files) USING (file_id)
    GROUP BY ALL
),
left_out AS (
    SELECT
        path,
        sum(rows) AS rows_left_out,
        string_agg(reason || ': ' || rows, '; ' ORDER BY rows DESC, reason) AS reasons
    FROM reasons
    GROUP BY path
)
SELECT
    path,
    count(*) FILTER (state = 'loaded') AS files_loaded,
    count(*) FILTER (state = 'refused') AS files_refused,
    sum(rows_read) AS rows_read,
    coalesce(sum(kept.rows), 0) AS rows_kept,
    coalesce(any_value(rows_left_out), 0) AS rows_left_out,
    any_value(left_out.reasons) AS reasons
FROM source_files LEFT JOIN kept USING (file_id) LEFT JOIN left_out USING (path)
GROUP BY path
ORDER BY path
