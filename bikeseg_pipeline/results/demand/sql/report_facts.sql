-- Totals of the dock advice and of the faults, and the trips that were made. The stations' summed demand would be more, as it
-- counts each as if it had been open throughout.
SELECT *
FROM (SELECT max(docks_moved) AS docks_moved, max(trips_saved) AS trips_saved_by_docks FROM dock_moves),
    (SELECT sum(dead_docks) AS dead_docks, sum(stuck_bikes) AS stuck_bikes FROM station_docks),
    (
        SELECT coalesce(sum(departures) / count(DISTINCT day), 0) AS trips_a_day
        FROM station_series
        WHERE day IN (SELECT day FROM analysis_days WHERE has_flow)
    )
