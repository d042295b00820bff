-- The lost trips, the station that loses most, and the dock advice; or what trips alone can tell.
-- Estimates have two significant digits, as in the report.
SELECT 'Lost trips', if(
    lost_trips IS NULL,
    'unknown without readings of bikes; station_stock has the bikes that each station needs',
    format(
        'about {:,} a day ({:,} to {:,}): {:,} find no bike and {:,} no dock',
        lost_trips, lost_trips_low, lost_trips_high, lost_pickups, lost_returns
    )
)
FROM (SELECT format('{:.2g}', COLUMNS('^lost_'))::DOUBLE::BIGINT FROM network_demand)
UNION ALL (
    SELECT 'Lost trips', format('most at {}: {:,}', label, format('{:.2g}', lost_trips)::DOUBLE::BIGINT)
    FROM station_losses JOIN stations USING (station_id)
    WHERE lost_trips >= 1
    ORDER BY lost_trips DESC, station_id
    LIMIT 1
)
UNION ALL
SELECT 'Docks', format('moving {:,} would save about {:,} trips a day', max(docks_moved), format('{:.2g}', max(trips_saved))::DOUBLE::BIGINT)
FROM dock_moves
HAVING max(trips_saved) >= 1.5
