-- How many times over the newer days have made the model stale. Without a model, any change may allow one.
SELECT (SELECT max(day) - last_day FROM data_days WHERE has_status OR has_trips) // refit_after_days AS age FROM forecast_model
UNION ALL
SELECT hash(series_days) FROM series_days WHERE NOT EXISTS (FROM forecast_model)
