-- The station lists from the oldest to the latest, whatever the order in which they were loaded.
-- A list without a date is taken to be as recent as the newest station in it.
WITH opened AS (SELECT source_id AS station_id, min(day) AS first_day FROM source_station_days GROUP BY ALL),
undated AS (
    SELECT file_id, max(first_day) AS newest_station
    FROM raw_stations JOIN opened USING (station_id)
    WHERE day IS NULL AND replaced_by IS NULL
    GROUP BY file_id
)
SELECT file_id, row_number() OVER (ORDER BY newest_station NULLS FIRST, path, member, file_id) AS list_rank
FROM source_files LEFT JOIN undated USING (file_id)
WHERE kind = 'stations'
