-- The losses of the latest $most forecasts: as they have just been $scored, or else as $known.
WITH scored AS (FROM $scored)
FROM (FROM scored UNION ALL BY NAME FROM $known ANTI JOIN scored USING (issued_at))
QUALIFY dense_rank() OVER (ORDER BY issued_at DESC) <= $most
