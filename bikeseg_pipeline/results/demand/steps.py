"""Demand and all that follows from it."""

from bikeseg_pipeline.analysis.demand.options import DemandOptions
from bikeseg_pipeline.preparation.calendar.tables import HOLIDAYS
from bikeseg_pipeline.preparation.cleaning.tables import STATUS, TRIPS
from bikeseg_pipeline.preparation.series.inputs import ANALYSED_SERIES
from bikeseg_pipeline.preparation.series.tables import ANALYSIS_DAYS
from bikeseg_pipeline.results.demand import tables
from bikeseg_pipeline.results.segments.tables import STATION_SEGMENTS
from bikeseg_pipeline.warehouse.checks import Check
from bikeseg_pipeline.warehouse.query import Query
from bikeseg_pipeline.warehouse.step import Input, Result, Run, step

_ADVICE = [tables.STATION_TARGETS, tables.DOCK_ADVICE, tables.DOCK_MOVES]
_SUMS = [tables.STATION_LOSSES, tables.NETWORK_DEMAND]


@step(
    makes=[
        tables.STATION_DOCKS,
        tables.VAN_VISITS,
        tables.STATION_DEMAND,
        *_SUMS,
        *_ADVICE,
        tables.STATION_STOCK,
    ],
    reads=[
        *ANALYSED_SERIES,
        Input(STATUS, within=ANALYSIS_DAYS),
        Input(TRIPS, within=ANALYSIS_DAYS),
        Input(STATION_SEGMENTS, part=Query("SELECT station_id, segment_id FROM station_segments")),
    ],
    follows={table: [tables.STATION_DEMAND] for table in _SUMS}
    | {table: [tables.STATION_DEMAND, tables.STATION_DOCKS] for table in _ADVICE},
    settings=["hold_minutes", "demand.nearby_metres", "demand.hours_to_next_van", "demand.docks_to_move"],
    skips_with_inputs=False,
    checks=[
        Check(
            "polls_are_frequent",
            tables.NETWORK_DEMAND,
            "Where there are no trips, polls come at least every 45 minutes.",
            "Polls are {poll_minutes} minutes apart, so lost trips may be off by a fifth. Poll every 10"
            " minutes, or load trips.",
            "SELECT poll_minutes::INTEGER AS poll_minutes FROM $checked WHERE poll_minutes > 45",
        )
    ],
)
def estimate_demand(run: Run) -> Result:
    """Estimates wanted and lost trips, finds vans and dead docks, and advises on bikes and docks."""
    from bikeseg_pipeline.analysis.demand.estimator import DemandEstimator
    from bikeseg_pipeline.analysis.demand.history import History
    from bikeseg_pipeline.results.demand.history import read_history

    model = DemandEstimator(
        hold_minutes=run.settings.hold_minutes,
        **run.options(DemandOptions).model_dump(
            include={"nearby_metres", "hours_to_next_van", "docks_to_move"}
        ),
    )

    def history() -> History:
        with run.warehouse.reading() as session:
            return read_history(session, run.settings.timezone)

    model.fit_history(history())  # Not kept here, so that the estimator can free the trips halfway.
    return Result(
        {
            tables.STATION_DOCKS: model.docks_.reset_index(),
            tables.VAN_VISITS: model.van_visits_,
            tables.STATION_DEMAND: model.demand_,
            tables.STATION_LOSSES: model.losses_.reset_index(),
            tables.NETWORK_DEMAND: model.network_,
            tables.STATION_TARGETS: model.targets_,
            tables.DOCK_ADVICE: model.dock_advice_.reset_index(),
            tables.DOCK_MOVES: model.dock_moves_,
            tables.STATION_STOCK: model.stock_,
        }
    )


@step(
    makes=[tables.PLAN_STOPS],
    reads=[
        tables.STATION_DEMAND,
        tables.STATION_DOCKS,
        tables.NETWORK_DEMAND,
        STATUS,
        HOLIDAYS,
        ANALYSIS_DAYS,
    ],
    follows={tables.PLAN_STOPS: [tables.STATION_DEMAND, tables.STATION_DOCKS, STATUS]},
    settings=["hold_minutes", "demand.hours_to_next_van", "demand.bikes_to_move"],
    also_depends_on=lambda run: run.settings.to_day,
)
def plan_moves(run: Run) -> Result:
    """Where to take bikes and where to leave them, from the last readings up to `to_day`."""
    import pandas as pd

    from bikeseg_pipeline.results.demand.sheet import best_stops
    from bikeseg_pipeline.results.demand.start import start_from
    from bikeseg_pipeline.results.forecasts.origin import end_of_period, latest_readings

    with run.warehouse.reading() as session:
        if not (start := start_from(session, run.settings, latest_readings(end_of_period(run.settings)))):
            return Result({tables.PLAN_STOPS: None})
        stops = best_stops(session, start, run.options(DemandOptions), None)
    rows = pd.DataFrame(stops).assign(read_at=start.read_at).reindex(columns=tables.PLAN_STOPS.column_names)
    return Result({tables.PLAN_STOPS: rows})
