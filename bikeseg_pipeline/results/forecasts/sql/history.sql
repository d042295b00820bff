-- The slots from $since to before $until of which anything is known, with each of the $stations as its number.
SELECT
    station,
    epoch_us(slot_start) AS slot_start,
    day - DATE '1970-01-01' AS day,
    COLUMNS(['bikes', 'last_bikes', 'fill', 'minutes_empty', 'minutes_full', 'departures', 'arrivals'])::FLOAT
FROM station_series JOIN $stations USING (station_id)
WHERE slot_start >= $since AND slot_start < $until AND (minutes_known NOT NULL OR departures NOT NULL)
