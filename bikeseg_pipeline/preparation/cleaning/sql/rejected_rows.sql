-- The rows that could not be read, those of the $raw_rows that are set aside, and those that cleaning leaves out.
SELECT *, 'read' AS stage FROM read_faults
UNION ALL BY NAME
SELECT file_id, stage, day, reason, count(*) AS rows, min(row_number) AS first_row
FROM (
    SELECT file_id, row_number, 'read' AS stage, 'replaced by a newer version' AS reason FROM $raw_rows WHERE replaced_by NOT NULL
    UNION ALL BY NAME
    SELECT *, 'status' AS stage FROM left_out_readings
    UNION ALL BY NAME
    SELECT *, 'trips' AS stage FROM left_out_trips
)
GROUP BY ALL
ORDER BY file_id, day, reason
