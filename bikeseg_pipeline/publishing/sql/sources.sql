-- `file_accounts` without the folders, which belong to one machine.
WITH contents AS (
    SELECT path, if(count(DISTINCT load_id) = 1, any_value(digest), NULL) AS digest
    FROM source_files JOIN file_versions USING (file_id)
    WHERE NOT is_corrected
    GROUP BY path
)
SELECT parse_filename(path, 'both_slash') AS file, * EXCLUDE (path)
FROM file_accounts LEFT JOIN contents USING (path)
ORDER BY file, path
