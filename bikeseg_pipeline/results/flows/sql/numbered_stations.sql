-- The stations, numbered from 0. The last number stands for no station.
SELECT station_id, segment_id, (row_number() OVER (ORDER BY station_id NULLS LAST) - 1)::INTEGER AS station
FROM (SELECT station_id FROM stations UNION ALL SELECT NULL)
LEFT JOIN station_segments USING (station_id)
ORDER BY station
