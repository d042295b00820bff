-- Each change in the capacity that the $lists give a station, or in whether it has docks. An undated list holds for all time.
WITH listed AS (
    SELECT
        station_id,
        day,
        arg_max(capacity, (list_rank, row_number)) AS capacity,
        coalesce(arg_max(is_dockless, (list_rank, row_number)), false) AS is_dockless
    FROM $lists JOIN list_order USING (file_id)
    WHERE (capacity NOT NULL OR station_id IN (SELECT station_id FROM $lists WHERE is_dockless))
        AND replaced_by IS NULL AND station_id NOT NULL
    GROUP BY ALL
)
SELECT
    station_id,
    CASE WHEN row_number() OVER history = 1 THEN DATE '1900-01-01' ELSE day END AS since,
    capacity,
    is_dockless
FROM listed
WINDOW history AS (PARTITION BY station_id ORDER BY day NULLS FIRST)
QUALIFY (capacity, is_dockless) IS DISTINCT FROM lag((capacity, is_dockless)) OVER history
