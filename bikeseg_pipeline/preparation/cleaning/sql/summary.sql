-- The rows kept, and those left out by reason.
SELECT 'Rows', format('{:,} kept of {:,}', sum(rows_kept)::BIGINT, sum(rows_read)::BIGINT) FROM file_accounts
UNION ALL
(
    SELECT 'Rows', if(row_number() OVER (ORDER BY sum(rows) DESC, reason) = 1, 'left out: ', '') || format('{:,} {}', sum(rows)::BIGINT, reason)
    FROM rejected_rows
    GROUP BY reason
    ORDER BY sum(rows) DESC, reason
)
