-- Those of the $trips without a fault that are also in another file.
-- Trips are alike if they agree to the minute, which is all that a spreadsheet keeps.
WITH alike AS (
    SELECT
        file_id,
        row_number,
        day,
        hash(epoch_us(started_at) // 60_000_000, epoch_us(ended_at) // 60_000_000, start_station_id, end_station_id, rider_id)
            AS likeness,
        hash(epoch_us(started_at) // 1_000_000, epoch_us(ended_at) // 1_000_000) AS exact_times,
        epoch_us(started_at) % 60_000_000 > 0 OR coalesce(epoch_us(ended_at) % 60_000_000 > 0, false) AS has_seconds,
        CASE WHEN trip_id NOT ILIKE '%E+%' THEN ltrim(trip_id, '0') END AS intact_id
    FROM $trips
    WHERE fault IS NULL
),
contested AS (
    SELECT
        *,
        row_number() OVER (PARTITION BY day, likeness, file_id ORDER BY row_number) AS nth_in_file,
        CASE WHEN has_seconds
            THEN hash(exact_times, row_number() OVER (PARTITION BY day, likeness, exact_times, file_id ORDER BY row_number))
            WHEN intact_id IS NOT NULL THEN hash(intact_id)
        END AS identity
    FROM alike
    SEMI JOIN (SELECT day, likeness FROM alike GROUP BY ALL HAVING min(file_id) < max(file_id)) USING (day, likeness)
),
-- Alike trips are as many as any one file has, or as their seconds, or else their ids, tell apart.
real_counts AS (
    SELECT
        day,
        likeness,
        greatest(
            max(nth_in_file),
            count(DISTINCT identity) FILTER (has_seconds),
            count(DISTINCT identity) FILTER (NOT has_seconds)
        ) AS trips
    FROM contested
    GROUP BY ALL
),
repeats AS (
    SELECT file_id, row_number, day
    FROM (
        SELECT *, row_number() OVER (PARTITION BY day, likeness, identity ORDER BY file_id, row_number) > 1 AS is_echo
        FROM contested
    )
    JOIN real_counts USING (day, likeness)
    QUALIFY row_number() OVER (
        PARTITION BY day, likeness ORDER BY is_echo, NOT has_seconds, identity IS NULL, file_id, row_number
    ) > trips
)
SELECT *, 'also in another file' AS reason FROM repeats
