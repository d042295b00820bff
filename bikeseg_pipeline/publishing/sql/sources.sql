-- `file_accounts` without the folders, which belong to one machine.
SELECT parse_filename(path, 'both_slash') AS file, * EXCLUDE (path)
FROM file_accounts
ORDER BY file, path
