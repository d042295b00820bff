-- The days of each segment's mean station, from each station's $activity.
SELECT segment_id, day, avg(activity) AS activity, if(count(departures) > 0, sum(activity) / 2, NULL)::DOUBLE AS trips
FROM $activity JOIN station_segments USING (station_id)
GROUP BY segment_id, day
ORDER BY segment_id, day
