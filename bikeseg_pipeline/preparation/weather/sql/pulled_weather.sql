-- All that has been pulled, with the $replies over what $source had given. arg_max passes over NULL, so no value is erased.
SELECT source, time, day, arg_max(COLUMNS(* EXCLUDE (source, time, day, file_id)), file_id)
FROM (
    SELECT *, $source AS source, $origin AS origin FROM $replies
    UNION ALL BY NAME
    SELECT *, -1 AS file_id FROM pulled_weather
)
GROUP BY source, time, day
ORDER BY time
