-- The stored models. A warehouse of release 0.1.0 has none, so its history stands in as revision 0.
FROM segment_models
UNION ALL BY NAME
SELECT
    0 AS revision,
    arg_max(first_day, history.revision) OVER () AS first_day,
    arg_max(last_day, history.revision) OVER () AS last_day,
    true AS is_valid,
    station_id,
    to_segment_id AS segment_id,
    arg_max(to_segment_name, history.revision) OVER (PARTITION BY to_segment_id) AS name
FROM segment_history AS history
WHERE NOT EXISTS (FROM segment_models)
QUALIFY history.revision = max(history.revision) OVER (PARTITION BY station_id) AND to_segment_id IS NOT NULL
