-- The readings $on_days that no newer version has replaced. Their ids as written are kept beside.
SELECT *, station_id AS written_id, coalesce(source_id, station_id) AS source
FROM raw_status
WHERE $on_days AND replaced_by IS NULL
