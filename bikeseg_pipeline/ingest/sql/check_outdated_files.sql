-- Files whose rows were read under other settings than today's, and which could not be read again.
SELECT path, any_value(layout) AS layout
FROM file_versions JOIN source_files USING (file_id)
WHERE is_outdated AND NOT is_corrected
GROUP BY path
ORDER BY path
