-- What the results were made from: some $facts about the network, the period, the settings that each of the
-- analyses' $sections last ran with, why any was $skipped, and the credit for the data. The arguments are JSON.
WITH facts AS (SELECT key AS name, value ->> '$' AS value FROM json_each($facts)),
credits AS (
    -- Invented files may have the layout of a real publisher's.
    SELECT if(kind = 'weather', kind, 'data') AS name, credit AS value
    FROM source_files
    WHERE state = 'loaded' AND ('synthetic', 'True') NOT IN (FROM facts WHERE value IS NOT NULL)
    UNION SELECT 'data', value FROM facts WHERE name = 'credit'
    UNION SELECT key, value ->> '$' FROM step_records, json_each(credits)
),
settings AS (
    SELECT DISTINCT section.key AS section, setting.key AS name, setting.value ->> '$' AS value
    FROM step_records, json_each(settings) AS section, json_each(section.value) AS setting
    WHERE section.key IN (SELECT value ->> '$' FROM json_each($sections) EXCEPT SELECT key FROM json_each($skipped))
)
SELECT 'network' AS section, name, value FROM facts WHERE name <> 'credit'
UNION ALL SELECT 'network', 'first_day', min(day)::VARCHAR FROM analysis_days
UNION ALL SELECT 'network', 'last_day', max(day)::VARCHAR FROM analysis_days
UNION ALL FROM settings
UNION ALL SELECT 'skipped', key, value ->> '$' FROM json_each($skipped)
UNION ALL SELECT 'credit', name, value FROM credits WHERE value <> ''
ORDER BY ALL
