-- The pairs of stations between which moving docks saves most, each with the saving of its own moves.
SELECT from_station_id, to_station_id, count(*) AS docks, sum(gain) AS trips_saved
FROM (SELECT *, trips_saved - lag(trips_saved, 1, 0) OVER (ORDER BY docks_moved) AS gain FROM dock_moves)
GROUP BY from_station_id, to_station_id
ORDER BY trips_saved DESC, from_station_id, to_station_id
LIMIT $most
