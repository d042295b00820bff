-- Months in which the stop or product list covers some trips but not all. With no list, nothing is amiss.
SELECT month, trips, unmatched_stop_trips, unmatched_product_trips
FROM $checked
WHERE unmatched_stop_trips BETWEEN 1 AND trips - 1
    OR (unmatched_product_trips > 0 AND EXISTS (FROM products))
ORDER BY month
