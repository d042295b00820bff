-- Each load from $first_file_id on whose path has earlier files of its kind: its own files, and those.
-- A member of an archive that is now refused keeps the rows of the version that loaded.
WITH new AS (
    SELECT load_id, path, kind, list(file_id) AS file_ids
    FROM source_files
    WHERE file_id >= $first_file_id AND state = 'loaded'
    GROUP BY ALL
),
earlier AS (
    SELECT path, kind, list(file_id) AS earlier_ids
    FROM source_files
    ANTI JOIN (FROM source_files WHERE file_id >= $first_file_id AND state = 'refused') USING (path, member)
    SEMI JOIN (FROM file_versions WHERE NOT is_corrected) USING (file_id)
    WHERE file_id < $first_file_id AND path IN (SELECT path FROM new)
    GROUP BY ALL
)
SELECT load_id, kind, file_ids, earlier_ids FROM new JOIN earlier USING (path, kind) ORDER BY load_id, kind
