-- One row for each station, with what a map or a spreadsheet wants beside it.
WITH outages AS (
    SELECT
        station_id,
        round(weighted_avg(minutes_empty, days), 1) AS minutes_empty,
        round(weighted_avg(minutes_full, days), 1) AS minutes_full
    FROM station_rebalancing
    WHERE days > 0
    GROUP BY station_id
)
SELECT
    stations.*,
    segment_id,
    segments.name AS segment,
    station_segments.confidence,
    role,
    stock_level,
    left_out_stations.reason AS left_out_reason,
    outages.minutes_empty,
    outages.minutes_full,
    morning_peak_bikes,
    evening_peak_bikes,
    lost_trips
FROM stations
LEFT JOIN station_segments USING (station_id)
LEFT JOIN segments USING (segment_id)
LEFT JOIN left_out_stations USING (station_id)
LEFT JOIN station_losses USING (station_id)
LEFT JOIN outages USING (station_id)
LEFT JOIN (FROM station_rebalancing WHERE day_kind = 'working day') USING (station_id)
ORDER BY station_id
