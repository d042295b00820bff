-- Files that lost over a tenth of their rows to faults.
SELECT path, rows_read, sum(rows) AS faulty_rows, reasons
FROM (SELECT file_id, path FROM source_files)
JOIN rejected_rows USING (file_id)
JOIN file_accounts USING (path)
WHERE reason NOT IN ('repeated reading', 'also in another file', 'replaced by a newer version', 'dropped in the settings')
GROUP BY ALL
HAVING faulty_rows > 0.1 * rows_read
ORDER BY path
