-- For each `owner` (a station or a segment) in $hours: its minutes empty and full a day, and the runs of hours
-- in which it is so for 10 minutes or more.
WITH troubled AS (
    SELECT owner, day_kind, outage, hour,
        hour - row_number() OVER (PARTITION BY owner, day_kind, outage ORDER BY hour) AS run
    FROM $hours UNPIVOT (minutes FOR outage IN (minutes_empty, minutes_full))
    WHERE minutes >= 10
),
runs AS (
    SELECT owner, day_kind, outage, printf('%02d:00-%02d:00', min(hour), max(hour) + 1) AS span
    FROM troubled
    GROUP BY owner, day_kind, outage, run
),
spans AS (
    SELECT
        owner,
        day_kind,
        string_agg(span, ', ' ORDER BY span) FILTER (outage = 'minutes_empty') AS empty_hours,
        string_agg(span, ', ' ORDER BY span) FILTER (outage = 'minutes_full') AS full_hours
    FROM runs
    GROUP BY owner, day_kind
),
-- An hour in which no station is ever known is one in which the network is closed.
opening AS (
    SELECT day_kind, count(DISTINCT hour) FILTER (minutes_empty IS NOT NULL) AS open_hours FROM $hours GROUP BY day_kind
),
-- An open hour that is unknown counts as the mean of the known ones, as long as those are the majority.
totals AS (
    SELECT owner, day_kind, if(
        2 * count(COLUMNS(['minutes_empty', 'minutes_full'])) >= open_hours,
        round(open_hours * avg(COLUMNS(['minutes_empty', 'minutes_full'])::DECIMAL(18, 2)), 2),
        NULL
    )
    FROM $hours JOIN opening USING (day_kind)
    GROUP BY owner, day_kind, open_hours
)
FROM totals LEFT JOIN spans USING (owner, day_kind)
