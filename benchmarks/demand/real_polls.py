"""Real networks have no known truth, so their estimates are set against plain counts from their polls.

`uv run python -m benchmarks.demand.real_polls NETWORK...`, after `bikeseg run` on each.
"""

import sys
from dataclasses import replace

import pandas as pd

from bikeseg_pipeline.analysis.demand.estimation import estimate_demand
from bikeseg_pipeline.analysis.demand.frames import network_frame
from bikeseg_pipeline.analysis.demand.history import Readings
from bikeseg_pipeline.project import Project
from bikeseg_pipeline.results.demand.history import read_history
from bikeseg_pipeline.results.demand.sheet import make_sheet
from bikeseg_pipeline.warehouse.step import Run

CHECK = """
WITH steps AS (
    SELECT
        station_id, day, is_working_day, hour(time) AS hour, bikes, coalesce(docks, capacity - bikes) AS free,
        lead(bikes) OVER own - bikes AS change, epoch(lead(time) OVER own - time) / 3600 AS hours,
        time IN (SELECT started_after FROM van_visits v WHERE v.station_id = status.station_id) AS is_van
    FROM status JOIN analysis_days USING (day)
    WINDOW own AS (PARTITION BY station_id ORDER BY time)
    QUALIFY is_in_service AND lead(is_in_service) OVER own AND hours <= 2
),
-- The rough way: the visible falls or rises an hour, times the hours empty or full.
cells AS (
    SELECT
        station_id,
        sum(greatest(-change, 0)) FILTER (NOT is_van) AS falls,
        sum(greatest(change, 0)) FILTER (NOT is_van) AS rises,
        coalesce(falls / (sum(hours) FILTER (bikes > 0) + 1) * sum(hours) FILTER (bikes = 0), 0)
            + coalesce(rises / (sum(hours) FILTER (free > 0) + 1) * sum(hours) FILTER (free <= 0), 0) AS rough
    FROM steps
    GROUP BY station_id, is_working_day, hour
),
stations AS (
    SELECT station_id, sum(COLUMNS(['falls', 'rough'])) / (SELECT count(*) FROM analysis_days)
    FROM cells
    GROUP BY station_id
),
docks AS (
    SELECT station_id, dead_docks, min(free) AS least_free
    FROM steps JOIN station_docks USING (station_id)
    WHERE day = (SELECT max(day) FROM analysis_days) AND dead_docks > 0 AND free > 0
    GROUP BY ALL
)
SELECT
    n.lost_trips, n.lost_trips_low, n.lost_trips_high,
    (SELECT sum(rough) FROM stations) AS rough_lost,
    (SELECT corr(rough, lost_trips) FROM stations JOIN station_losses USING (station_id)) AS correlation,
    (SELECT sum(falls) FROM stations) AS visible_falls,
    n.pickups - n.lost_pickups AS rides_begun,
    n.returns AS rides_ended,
    (SELECT sum(bikes) FILTER (bikes > 0) / sum(-bikes) FILTER (bikes < 0) FROM van_visits) AS left_to_taken,
    (SELECT count(*) FROM docks) AS stations_with_dead_docks,
    (SELECT count_if(least_free < dead_docks) FROM docks) AS contradicted_on_last_day
FROM network_demand AS n
"""

AFTER_THE_PLAN = """
SELECT
    avg(ran_empty::INTEGER) FILTER (action = 'leave') AS to_fill_ran_empty,
    avg(ran_empty::INTEGER) FILTER (action IS NULL) AS others_ran_empty,
    avg(ran_full::INTEGER) FILTER (action = 'take') AS to_clear_ran_full,
    avg(ran_full::INTEGER) FILTER (action IS NULL) AS others_ran_full
FROM (
    SELECT
        station_id,
        bool_or(bikes <= stuck_bikes) AS ran_empty,
        bool_or(coalesce(docks, capacity - bikes) <= dead_docks) AS ran_full
    FROM status JOIN station_docks USING (station_id)
    WHERE is_in_service AND time BETWEEN $at + INTERVAL 1 HOUR AND $at + INTERVAL 12 HOUR
    GROUP BY station_id
)
LEFT JOIN $stops USING (station_id)
"""

rows = {}
for name in sys.argv[1:]:
    warehouse = Project.current().existing_warehouse(name)
    with warehouse.reading() as session:
        rows[name], history = session.records(CHECK)[0], read_history(session, warehouse.network.timezone)
    history = replace(
        history, readings=Readings(*(column[::3].copy() for column in vars(history.readings).values()))
    )
    rows[name]["lost_from_every_third_poll"] = network_frame(history, estimate_demand(history)).lost_trips[0]
    outcomes = []
    for day in history.days.day[-14:]:
        at = day.replace(hour=6, minute=30).tz_localize(warehouse.network.timezone).to_pydatetime()
        stops = pd.DataFrame(make_sheet(Run(warehouse), at, 100).stops)
        with warehouse.reading() as session:
            outcomes += session.records(AFTER_THE_PLAN, at=at, stops=stops)
    rows[name] |= pd.DataFrame(outcomes).mean().to_dict()
print(pd.DataFrame(rows).astype(float).round(2).to_string())
