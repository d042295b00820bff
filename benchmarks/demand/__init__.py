"""The speed of demand, targets and advice. `python -m benchmarks.demand` has their accuracy."""

from functools import partial

from benchmarks.demand.networks import random_riders
from benchmarks.harness import Timing, best_of
from bikeseg_pipeline.analysis.demand import advice, frames
from bikeseg_pipeline.analysis.demand.estimation import estimate_demand
from bikeseg_pipeline.analysis.demand.history import History


def run(quick: bool) -> list[Timing]:
    network = random_riders(0, stations=60 if quick else 2000, days=56)
    timings = []
    for has_trips in (False, True):
        history = network.history(10, has_trips)
        timings.append(
            Timing(
                f"Demand, targets and dock advice for {len(history.stations):,} stations, from arrays",
                best_of(2, partial(_advise, history))[0],
                note=f"{len(history.readings.time):,} readings, {len(history.trip_ends.time) // 2:,} trips",
            )
        )
    return timings


def _advise(history: History) -> None:
    demand = estimate_demand(history)
    docks = frames.dock_frame(history, demand)
    advice.target_frame(history, demand, docks, hours_to_next_van=24)
    advice.dock_advice_frames(history, demand, docks, budget=1000)
