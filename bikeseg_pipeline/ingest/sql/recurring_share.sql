-- The share of the $old rows that are among the $new ones, $shift microseconds later.
SELECT avg((hash(series, time + $shift::BIGINT, content) IN (SELECT hash(series, time, content) FROM $new))::INTEGER)
FROM $old
