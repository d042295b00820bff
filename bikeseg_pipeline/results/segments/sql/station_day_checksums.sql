-- What each station's day gives the segments, on the days that the period or a stored model covers.
-- `amount` grows when data is added: it is the minutes known under fill, and the trips under flow.
SELECT
    day,
    station_id,
    if(list_contains($excluded::DATE[], day), 0, sum(if($is_fill, round(minutes_known), arrivals + departures))) AS amount,
    hash(
        sum(hash(slot_start, is_working_day, if($is_fill, round(coalesce(fill, bikes), 3), net_flow))),
        list_contains($excluded::DATE[], day),
        list_contains($included::DATE[], day)
    ) AS checksum
FROM enriched_series
WHERE if($is_fill, minutes_known, arrivals + departures) > 0 AND day BETWEEN $first_day AND $last_day
GROUP BY day, station_id
