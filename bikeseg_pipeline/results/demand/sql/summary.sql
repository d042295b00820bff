-- The lost trips, the station that loses most, and the dock advice; or what trips alone can tell.
SELECT 'Lost trips', if(
    lost_trips IS NULL,
    'unknown without readings of bikes; station_stock has the bikes that each station needs',
    format(
        '{:,} a day ({:,} to {:,}): {:,} found no bike and {:,} no dock',
        lost_trips::BIGINT, lost_trips_low::BIGINT, lost_trips_high::BIGINT,
        lost_pickups::BIGINT, lost_trips::BIGINT - lost_pickups::BIGINT
    )
)
FROM network_demand
UNION ALL (
    SELECT 'Lost trips', format('most at {}: {:,}', label, lost_trips::BIGINT)
    FROM station_losses JOIN stations USING (station_id)
    WHERE lost_trips >= 1
    ORDER BY lost_trips DESC, station_id
    LIMIT 1
)
UNION ALL
SELECT 'Docks', format('moving {:,} would save about {:g} trips a day', max(docks_moved), round(max(trips_saved), (max(trips_saved) < 10)::INTEGER))
FROM dock_moves
