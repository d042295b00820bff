-- One row for each of the $models, newest first, with whether it still rests on what the warehouse holds.
-- It does not if it reaches past $last_day, or if over 1 in 200 of its station-days have been removed or corrected
-- between the checksums $before and $now. Data that is added corrects nothing, and neither does the rest of a last day.
WITH compared AS (
    SELECT
        day,
        count(*) AS station_days,
        count_if(now.checksum IS NULL OR (now.checksum <> before.checksum AND now.amount <= before.amount)) AS corrected
    FROM $before AS before
    LEFT JOIN $now AS now USING (day, station_id)
    GROUP BY day
),
models AS (SELECT DISTINCT revision, first_day, last_day, settings, data_digest, reason, is_valid FROM $models)
SELECT
    revision,
    settings,
    data_digest,
    reason,
    is_valid AND last_day <= $last_day AND coalesce(200 * sum(corrected) <= sum(station_days), true) AS is_intact
FROM models
LEFT JOIN compared ON day BETWEEN first_day AND last_day AND (day < last_day OR last_day = $last_day)
GROUP BY revision, settings, data_digest, reason, is_valid, last_day
ORDER BY revision DESC
