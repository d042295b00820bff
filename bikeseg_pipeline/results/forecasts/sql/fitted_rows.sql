-- What the model was fitted on, less what newer data may still change: the last slot, and whether a station without trips was closed.
SELECT station_id, slot_start, bikes, fill, minutes_full, coalesce(departures, 0), coalesce(arrivals, 0)
FROM station_series
WHERE slot_start >= (SELECT fitted_from FROM forecast_model)
    AND slot_start < (SELECT fitted_until - INTERVAL 20 MINUTE FROM forecast_model)
    AND (minutes_known NOT NULL OR departures > 0 OR arrivals > 0)
