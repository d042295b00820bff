-- The ledger's entries that those from $first_file_id on leave no use for: the same content as it was read before,
-- unless it is now refused, and whatever an earlier version had that did not load.
WITH new AS (
    SELECT path, member, state, digest
    FROM source_files JOIN known_files USING (path)
    WHERE file_id >= $first_file_id
)
SELECT file_id
FROM source_files AS old LEFT JOIN file_versions USING (file_id)
WHERE file_id < $first_file_id AND path IN (SELECT path FROM new) AND (
    state <> 'loaded' OR (
        (path, digest) IN (SELECT (path, digest) FROM new WHERE state = 'loaded')
        AND (
            (path, member) IN (SELECT (path, member) FROM new WHERE state = 'loaded')
            OR path NOT IN (SELECT path FROM new WHERE state = 'refused')
        )
    )
)
