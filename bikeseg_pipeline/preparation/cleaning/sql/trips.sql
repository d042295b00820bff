-- The $trips that cleaning has seen and kept.
SELECT *, (epoch_us(ended_at) - epoch_us(started_at)) / 6e7 AS duration_min
FROM $trips ANTI JOIN left_out_trips USING (file_id, row_number)
WHERE replaced_by IS NULL AND file_id <= (SELECT max(last_file_id) FROM trip_counts)
