-- The stations and days on which 0 free docks in the $readings may mean that there are no docks, though no list says so:
-- bikes come and go, and yet no dock comes free. If no station has a free dock, one such station speaks for all.
SELECT written_id, day, max(most_docks) OVER network = 0 AS is_whole_network
FROM (
    SELECT
        written_id,
        day,
        max(docks) AS most_docks,
        max(occupied) FILTER (bikes > 0) - min(occupied) FILTER (bikes > 0) >= 3 AS do_bikes_move
    FROM (SELECT *, bikes + coalesce(disabled_bikes, 0) + coalesce(disabled_docks, 0) AS occupied FROM $readings)
    WHERE docks NOT NULL AND is_in_service AND is_returning IS NOT false
    GROUP BY written_id, day
)
WINDOW network AS (PARTITION BY day)
QUALIFY most_docks = 0 AND (do_bikes_move OR (is_whole_network AND bool_or(do_bikes_move) OVER network))
