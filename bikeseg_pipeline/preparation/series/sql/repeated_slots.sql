-- Stations with a slot twice among the $checked rows. A bit for each slot takes an eighth of the time of grouping by the key.
SELECT station_id, min(slot_start) AS slot_start
FROM (SELECT *, epoch_us(slot_start) // 1_200_000_000 AS slot FROM $checked)
GROUP BY station_id, slot // 64
HAVING count(*) > bit_count(bit_or(1::UBIGINT << (slot % 64)::UBIGINT))
