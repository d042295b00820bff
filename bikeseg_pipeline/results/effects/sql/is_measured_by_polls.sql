-- Trips measure activity better than polls do, unless polls cover over twice as many of the analysed days. NULL without any.
SELECT 2 * sum(has_flow::INTEGER) < sum(has_status::INTEGER) AS by_polls FROM analysis_days
