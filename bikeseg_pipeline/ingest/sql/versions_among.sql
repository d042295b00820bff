-- The loads that have any of the $rows, each with those of its files that are among the $file_ids.
SELECT load_id, list(file_id)
FROM source_files
WHERE file_id IN (SELECT unnest($file_ids))
    AND load_id IN (SELECT load_id FROM source_files WHERE file_id IN (SELECT file_id FROM $rows))
GROUP BY load_id
ORDER BY load_id
