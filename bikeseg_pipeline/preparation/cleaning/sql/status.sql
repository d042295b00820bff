-- Those of the $readings $on_days that are kept, as their operator means them. One without a capacity takes that
-- of the lists' $capacities. `bikes` in a raw reading counts all $vehicles.
WITH described AS (
    SELECT
        readings.*,
        coalesce(typed_bikes, bikes) AS bikes_only,
        coalesce(ebikes, typed_ebikes) AS known_ebikes,
        -- A station that has a capacity, among others that have free docks, only overflows.
        is_whole_network OR (is_whole_network NOT NULL AND coalesce(capacity, listed_capacity) IS NULL) AS seems_dockless,
        coalesce(is_listed_dockless OR seems_dockless, false) AS is_without_docks,
        is_without_docks OR coalesce(is_unlimited, false) AS is_dockless,
        coalesce(capacity, listed_capacity, if(is_dockless, NULL, nullif(bikes + docks, 0))) AS known_capacity,
        -- Neither a bike nor a dock, with no broken bikes to explain it, is what feeds show for a dead link.
        coalesce(bikes = 0 AND docks = 0 AND coalesce(disabled_bikes, 0) = 0 AND NOT is_dockless, false) AS is_blank,
        -- A virtual station has nothing that could stop reporting.
        coalesce(time > silent_from AND NOT is_without_docks, false) AS is_silent
    FROM $readings AS readings
    ANTI JOIN (FROM left_out_readings WHERE $on_days) USING (file_id, row_number)
    LEFT JOIN (FROM $capacities WHERE $on_days) USING (written_id, day)
    LEFT JOIN $days_without_docks USING (written_id, day)
    LEFT JOIN $silences USING (written_id, day, last_reported)
    LEFT JOIN $vehicles USING (vehicle_counts)
),
filled AS (
    SELECT
        *,
        CASE
            WHEN is_without_docks AND bikes NOT NULL THEN NULL
            WHEN bikes_only > known_capacity THEN if(is_dockless, NULL, 1)
            ELSE coalesce(bikes_only / known_capacity, fill)
        END AS known_fill
    FROM described
)
SELECT
    station_id,
    time,
    day,
    coalesce(bikes_only, fill * known_capacity) AS bikes,
    docks,
    known_capacity AS capacity,
    known_fill AS fill,
    is_in_service AND is_connected IS NOT false AND NOT is_blank AND NOT is_silent AS is_in_service,
    file_id,
    if(known_ebikes > bikes_only, bikes_only, known_ebikes) AS ebikes,
    disabled_bikes,
    disabled_docks,
    is_dockless,
    CASE
        WHEN NOT is_returning THEN true
        WHEN is_dockless THEN false
        ELSE coalesce(docks = 0, filled.bikes >= known_capacity, filled.fill >= 1)
    END AS is_full
FROM filled
