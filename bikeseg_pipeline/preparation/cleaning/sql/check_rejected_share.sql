-- Files that lost over a tenth of their rows to faults. False starts are the riders' doing, unless they are too many for that.
SELECT path, rows_read, sum(rows) AS faulty_rows, reasons
FROM (SELECT file_id, path FROM source_files)
JOIN rejected_rows USING (file_id)
JOIN file_accounts USING (path)
WHERE reason NOT IN ('repeated reading', 'also in another file', 'replaced by a newer version', 'dropped in the settings')
    AND (reason <> 'false start' OR rows > rows_read / 3)
GROUP BY ALL
HAVING faulty_rows > 0.1 * rows_read
ORDER BY path
