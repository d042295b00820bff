-- Each station's mean hour, over the time that is known. Flow counts only within the station's life.
-- A station is also full while its only free docks are dead ones.
SELECT * EXCLUDE (known, shown_full) FROM (
    SELECT
        station_id,
        if(is_working_day, 'working day', 'day off') AS day_kind,
        hour,
        nullif(sum(minutes_known::DECIMAL(9, 4)), 0) AS known,
        round(60 * sum(series.minutes_empty::DECIMAL(9, 4)) / known, 2) AS minutes_empty,
        round(60 * sum(series.minutes_full::DECIMAL(9, 4)) / known, 2) AS shown_full,
        round(shown_full + least(coalesce(any_value(minutes_at_dead_docks), 0), 60 - shown_full), 2) AS minutes_full,
        round(avg(series.bikes::DECIMAL(18, 4)), 2) AS bikes,
        round(3 * avg(series.net_flow), 2) AS net_flow
    FROM enriched_series AS series
    SEMI JOIN analysis_days USING (day)
    JOIN stations USING (station_id)
    LEFT JOIN station_demand USING (station_id, is_working_day, hour)
    WHERE minutes_known > 0 OR (series.net_flow IS NOT NULL AND day BETWEEN first_day AND last_day)
    GROUP BY station_id, is_working_day, hour
)
ORDER BY station_id, day_kind DESC, hour
