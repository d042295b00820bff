-- The stored bikes of the $stations in some earlier $slots, by their cell in a grid of those.
SELECT first_cell + station AS cell, bikes
FROM station_series AS series JOIN $stations USING (station_id) JOIN $slots USING (slot_start)
WHERE bikes IS NOT NULL AND series.day IN (SELECT day FROM $slots)
