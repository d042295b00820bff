-- Totals of the dock advice and of the faults.
SELECT *
FROM (SELECT max(docks_moved) AS docks_moved, max(trips_saved) AS trips_saved_by_docks FROM dock_moves),
    (SELECT sum(dead_docks) AS dead_docks, sum(stuck_bikes) AS stuck_bikes FROM station_docks)
