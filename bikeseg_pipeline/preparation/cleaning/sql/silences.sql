-- The stations' last reports after which they fell silent, and from when on. It goes by each day's $readings.
-- Some operators' stations report every few minutes, and others' only when a bike comes or goes. Stations that
-- stand still for two hours show which: with a heartbeat, two hours without a report are silence; without, a week is.
WITH readings AS (
    SELECT written_id, day, time, last_reported, bikes, epoch(time) - epoch(last_reported) AS age_s
    FROM $readings
    WHERE last_reported NOT NULL AND is_in_service
),
still_spells AS (
    SELECT day, written_id, max(age_s) <= 3600 AS kept_reporting
    FROM readings
    GROUP BY day, written_id, epoch(time)::BIGINT // (3 * 3600)
    HAVING min(bikes) = max(bikes) AND epoch(max(time)) - epoch(min(time)) >= 2 * 3600
),
heartbeats AS (
    SELECT day, 2 * count(DISTINCT written_id) FILTER (kept_reporting) > count(DISTINCT written_id) AS has_heartbeat
    FROM still_spells
    GROUP BY day
),
-- Where no station at all has reported lately, the feed does not keep the field up.
limits AS (
    SELECT day, if(any_value(has_heartbeat), 2, 7 * 24) * 3600 AS limit_s
    FROM readings LEFT JOIN heartbeats USING (day)
    GROUP BY day
    HAVING min(age_s) <= limit_s
)
SELECT written_id, day, last_reported, to_timestamp(epoch(last_reported) + limit_s) AS silent_from
FROM readings JOIN limits USING (day)
WHERE age_s > limit_s
GROUP BY written_id, day, last_reported, limit_s
HAVING min(bikes) = max(bikes)  -- A count that changes is being reported.
