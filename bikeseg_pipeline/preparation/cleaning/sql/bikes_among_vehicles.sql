-- For each mix of vehicles among the $readings: its bikes, if it also has other vehicles, and its e-bikes, if the types tell.
-- Archives often lack the list of types. An unlisted type goes by its id, and is a bike unless that says otherwise.
WITH counts AS (
    SELECT vehicle_counts, entry.key AS vehicle_type_id, entry.value AS vehicles
    FROM (SELECT DISTINCT vehicle_counts FROM $readings WHERE vehicle_counts NOT NULL),
        unnest(map_entries(vehicle_counts::JSON::MAP(VARCHAR, INTEGER))) AS entries(entry)
),
typed AS (
    SELECT
        *,
        coalesce(form_factor LIKE '%bicycle', NOT regexp_matches(vehicle_type_id, '(?i)scooter|moped|^e?.?car$')) AS is_bike,
        CASE
            WHEN propulsion_type NOT NULL THEN propulsion_type LIKE 'electric%'
            WHEN regexp_matches(vehicle_type_id, '(?i)^e.?bi[ck]|electri') THEN true
            WHEN regexp_matches(vehicle_type_id, '(?i)bi[ck]|classic|mechanical') THEN false
        END AS is_electric
    FROM counts LEFT JOIN vehicle_types USING (vehicle_type_id)
)
SELECT
    vehicle_counts,
    if(bool_or(vehicles > 0 AND NOT is_bike), sum(vehicles * is_bike::INTEGER), NULL) AS typed_bikes,
    if(bool_or(is_bike AND is_electric IS NULL), NULL, sum(vehicles * (is_bike AND is_electric)::INTEGER)) AS typed_ebikes
FROM typed
GROUP BY vehicle_counts
