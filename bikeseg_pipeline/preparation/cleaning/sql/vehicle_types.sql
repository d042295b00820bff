-- Each vehicle type as the latest list gives it.
SELECT DISTINCT ON (vehicle_type_id) vehicle_type_id, form_factor, propulsion_type
FROM raw_vehicle_types
WHERE replaced_by IS NULL
ORDER BY vehicle_type_id, file_id DESC, row_number DESC
