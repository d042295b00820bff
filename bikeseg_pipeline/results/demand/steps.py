"""Demand and all that follows from it."""

from bikeseg_pipeline.errors import NotEnoughData
from bikeseg_pipeline.preparation.cleaning.tables import STATUS, TRIPS
from bikeseg_pipeline.preparation.series.inputs import ANALYSED_SERIES
from bikeseg_pipeline.preparation.series.tables import ANALYSIS_DAYS
from bikeseg_pipeline.results.demand import tables
from bikeseg_pipeline.results.demand.settings import DemandOptions
from bikeseg_pipeline.results.segments.tables import STATION_SEGMENTS
from bikeseg_pipeline.warehouse.checks import Check
from bikeseg_pipeline.warehouse.query import Query
from bikeseg_pipeline.warehouse.step import Input, Result, Run, step

# Between readings that are further apart, too much happens unseen.
LONGEST_GAP_MINUTES = 180
# Fewer hours with data than this say too little of a day.
FEWEST_HOURS = 12
DOCKS_MOVED_SHARE = 0.02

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
    import numpy as np

    from bikeseg_pipeline.analysis.demand import advice, estimation, frames
    from bikeseg_pipeline.analysis.demand.stock import stock_frame
    from bikeseg_pipeline.results.demand.history import read_history

    options, gap_minutes = run.options(DemandOptions), min(run.settings.hold_minutes, LONGEST_GAP_MINUTES)
    with run.warehouse.reading() as session:
        history = read_history(session, run.settings.timezone)
    if not (history.readings.bikes >= 0).any() and not len(history.trip_ends.time):
        raise NotEnoughData("demand needs readings that count bikes, or trips with both ends")
    demand = estimation.estimate_demand(history, gap_minutes, options.nearby_metres)
    if np.isfinite(demand.rates).any(axis=(0, 2)).sum() < FEWEST_HOURS:
        raise NotEnoughData(
            f"demand needs trips, or {FEWEST_HOURS} hours of readings at most {gap_minutes} minutes apart"
        )

    docks, budget = frames.dock_frame(history, demand), options.docks_to_move
    budget = round(DOCKS_MOVED_SHARE * docks.usable_docks.sum()) if budget is None else budget
    advised, moves = advice.dock_advice_frames(history, demand, docks, budget)
    return Result(
        {
            tables.STATION_DOCKS: docks,
            tables.VAN_VISITS: frames.van_frame(history, demand),
            tables.STATION_DEMAND: frames.demand_frame(history, demand),
            tables.STATION_LOSSES: frames.loss_frame(history, demand),
            tables.NETWORK_DEMAND: frames.network_frame(history, demand),
            tables.STATION_TARGETS: advice.target_frame(history, demand, docks, options.hours_to_next_van),
            tables.DOCK_ADVICE: advised,
            tables.DOCK_MOVES: moves,
            tables.STATION_STOCK: stock_frame(history),
        }
    )
