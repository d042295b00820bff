-- What each station gains from 06:00 to 10:00 and from 16:00 to 20:00, averaged over the days that show it.
-- The bikes come from its readings, which include the vans' work, unless its trips cover over twice as many days.
WITH gains AS (
    SELECT
        station_id,
        is_working_day,
        day,
        sum(net_flow) FILTER (hour BETWEEN 6 AND 9) AS morning_flow,
        sum(net_flow) FILTER (hour BETWEEN 16 AND 19) AS evening_flow,
        max(bikes) FILTER (hour = 10 AND minute = 0) - max(bikes) FILTER (hour = 6 AND minute = 0) AS morning_bikes,
        max(bikes) FILTER (hour = 20 AND minute = 0) - max(bikes) FILTER (hour = 16 AND minute = 0) AS evening_bikes,
        max(fill) FILTER (hour = 10 AND minute = 0) - max(fill) FILTER (hour = 6 AND minute = 0) AS morning_fill,
        max(fill) FILTER (hour = 20 AND minute = 0) - max(fill) FILTER (hour = 16 AND minute = 0) AS evening_fill
    FROM enriched_series
    SEMI JOIN analysis_days USING (day)
    JOIN stations USING (station_id)
    WHERE (hour BETWEEN 6 AND 10 OR hour BETWEEN 16 AND 20)
        AND (minutes_known > 0 OR (net_flow IS NOT NULL AND day BETWEEN first_day AND last_day))
    GROUP BY station_id, is_working_day, day
),
sourced AS (
    SELECT
        *,
        coalesce(morning_bikes, evening_bikes, morning_fill, evening_fill) AS any_reading,
        count(morning_flow) OVER station <= 2 * count(any_reading) OVER station AS is_from_readings
    FROM gains
    WINDOW station AS (PARTITION BY station_id)
)
SELECT
    station_id AS owner,
    if(is_working_day, 'working day', 'day off') AS day_kind,
    count(if(is_from_readings, any_reading, morning_flow)) AS days,
    round(avg(if(is_from_readings, morning_bikes, morning_flow)::DECIMAL(18, 4)), 2) AS morning_peak_bikes,
    round(avg(if(is_from_readings, evening_bikes, evening_flow)::DECIMAL(18, 4)), 2) AS evening_peak_bikes,
    round(avg(morning_fill::DECIMAL(9, 6)), 3) AS morning_peak_fill,
    round(avg(evening_fill::DECIMAL(9, 6)), 3) AS evening_peak_fill
FROM sourced
GROUP BY station_id, is_working_day
