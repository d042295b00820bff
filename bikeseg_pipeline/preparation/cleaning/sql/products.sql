-- Each ticket product as its latest list gives it.
SELECT DISTINCT ON (ticket_id) * EXCLUDE (file_id, row_number, replaced_by)
FROM raw_products
WHERE replaced_by IS NULL
ORDER BY ticket_id, file_id DESC, row_number DESC
