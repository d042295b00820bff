-- The middle of the network, to about a kilometre. Medians, so that a misplaced station does not move it.
-- Stations that are only listed count while no other has a position.
SELECT round(median(lat), 2), round(median(lon), 2)
FROM (
    FROM stations WHERE lat IS NOT NULL AND lon IS NOT NULL QUALIFY rank() OVER (ORDER BY first_day IS NULL) = 1
)
HAVING count(*) > 0
