-- The paths whose latest version is outdated, or was refused by another $reader, in the order of their loading.
SELECT path, signature, known_files.digest
FROM known_files
LEFT JOIN source_files USING (path)
LEFT JOIN file_versions AS versions ON versions.file_id = source_files.file_id AND versions.digest = known_files.digest
WHERE NOT is_removed
GROUP BY path, signature, known_files.digest, refused_under
HAVING coalesce(refused_under <> $reader, bool_or(is_outdated OR reader_version IS DISTINCT FROM $reader_version) FILTER (versions.file_id NOT NULL))
ORDER BY max(load_id)
