-- The loaded files, grouped by all that was recorded of how they were read.
SELECT list(file_id), header, layout, settings_used, settings_digest, is_outdated
FROM file_versions JOIN source_files USING (file_id)
WHERE NOT is_corrected
GROUP BY ALL
