-- Trips measure activity better than polls do, unless polls cover over twice as many of the analysed days.
SELECT 2 * count(*) FILTER (has_flow) >= count(*) FILTER (has_status) FROM analysis_days
