-- Each segment with what its stations do.
SELECT
    segment_id,
    name,
    place,
    stations,
    confidence,
    typical_station_id,
    if(starts_with(sentence, name || ': '), substr(sentence, length(name) + 3), sentence) AS habits
FROM segments
ORDER BY segment_id
