-- The trips as they were read, with the verdict of cleaning.
SELECT
    trip_rows.*,
    replaced_by IS NULL AND left_out.file_id IS NULL
        AND trip_rows.file_id <= (SELECT coalesce(max(last_file_id), 0) FROM trip_counts) AS is_kept
FROM trip_rows LEFT JOIN left_out_trips AS left_out USING (file_id, row_number)
