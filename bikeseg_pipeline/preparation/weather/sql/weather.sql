-- The hours of the $days, from the $filed rows or else from those $pulled from $source, variable by variable.
-- A sum, mean or gust covers the step that ends at its time. Any other value is of that moment.
WITH timed AS (
    SELECT *, true AS is_filed FROM $filed JOIN $intervals USING (file_id) WHERE day IN (FROM $around)
    UNION ALL BY NAME
    SELECT * EXCLUDE (source, origin), false AS is_filed, 0 AS file_id, 0 AS row_number
    FROM $pulled WHERE source = $source AND day IN (FROM $around)
),
measured AS (
    SELECT
        *,
        variable IN ('precipitation_mm', 'solar_radiation_wm2', 'wind_gust_ms') AS is_of_step,
        (epoch_ms(time) - CASE WHEN is_of_step THEN step_ms // 2 ELSE 0 END) // 3600000 AS hour
    FROM timed
    UNPIVOT (value FOR variable IN (COLUMNS(* EXCLUDE (file_id, row_number, time, day, step_ms, is_filed))))
    JOIN $limits USING (variable)
    -- Sums over several hours cannot be shared out among them, and daily values say nothing of an hour.
    WHERE value BETWEEN lowest AND highest AND step_ms < CASE WHEN is_of_step THEN 5400000 ELSE 86400000 END
    QUALIFY row_number() OVER (PARTITION BY variable, time, is_filed, step_ms ORDER BY file_id DESC, row_number DESC) = 1
),
-- Files with the same step complete each other's hours. Decimals add up the same in any order.
candidates AS (
    SELECT
        hour,
        variable,
        is_filed,
        step_ms,
        max(file_id) AS file_id,
        is_of_step AND count(*) * step_ms < 0.75 * 3600000 AS is_partial,
        CASE
            WHEN variable = 'precipitation_mm' THEN sum(value::DECIMAL(18, 6))::DOUBLE
            WHEN variable = 'wind_gust_ms' OR count(*) = 1 THEN max(value)
            WHEN variable = 'wind_direction_deg' THEN (360 + round(degrees(atan2(
                sum(sin(radians(value))::DECIMAL(18, 9)), sum(cos(radians(value))::DECIMAL(18, 9))
            )), 3)) % 360
            ELSE avg(value::DECIMAL(18, 6))
        END AS value
    FROM measured
    GROUP BY hour, variable, is_of_step, is_filed, step_ms
),
chosen AS (
    SELECT hour, variable, arg_max(round(value, 3), (NOT is_partial, is_filed, file_id)) AS value
    FROM candidates JOIN $limits USING (variable)
    WHERE value <= highest
    GROUP BY hour, variable
),
hours AS (
    FROM chosen PIVOT (first(value) FOR variable IN (
        'precipitation_mm', 'pressure_hpa', 'solar_radiation_wm2', 'humidity_pct', 'temperature_c',
        'wind_direction_deg', 'wind_gust_ms', 'wind_speed_ms'
    ) GROUP BY hour)
)
SELECT to_timestamp(hour * 3600) AS hour_start, hour_start::DATE AS day, * EXCLUDE (hour)
FROM hours
WHERE day IN (FROM $days)
ORDER BY hour
