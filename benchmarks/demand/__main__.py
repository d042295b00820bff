"""Prints the accuracy of demand, targets, plans and dock advice: `uv run python -m benchmarks.demand`."""

import os
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.demand.accuracy import score_dock_advice, score_estimates, score_targets_and_plans
from benchmarks.demand.networks import Network, demo_city, load_trips, random_riders, replay

REAL_TRIPS = {
    "Jersey City": ("trips/jersey-city-2018", ["2018-09-01", "2018-09-24", "2018-10-18"]),
    "Pittsburgh": ("trips/pittsburgh", ["2022-09-01", "2023-04-15", "2023-08-20"]),
}


def networks() -> Iterator[tuple[str, Network]]:
    for seed in range(10, 13):
        yield "Random riders", random_riders(seed)
        yield "Demo city", demo_city(seed)
    for city, (files, first_days) in (
        REAL_TRIPS.items() if (data := os.environ.get("BIKESEG_TEST_DATA")) else ()
    ):
        trips, stations = load_trips(Path(data) / files, "America/New_York")
        for seed, first_day in enumerate(first_days):
            for name, is_shuffled in (("hours shuffled", True), ("as recorded", False)):
                yield (
                    f"{city}, {name}",
                    replay(trips, stations, "America/New_York", first_day, seed, is_shuffled),
                )


estimates, advice = [], []
for name, network in networks():
    for minutes, has_trips in ((10, True), (10, False), (30, False), (60, False)):
        labels = {"from": f"{minutes} min{' and trips' * has_trips}", "network": name}
        estimates.append(labels | score_estimates(network, minutes, has_trips))
        if not has_trips:
            advice.append(
                labels | score_targets_and_plans(network, minutes) | score_dock_advice(network, minutes)
            )

for scores, ranged in (
    (estimates, ["lost / truth", "station error", "docks right"]),
    (advice, ["targets / best"]),
):
    print(pd.DataFrame(scores).groupby("from").mean(numeric_only=True).round(2).to_string(), end="\n\n")
    groups = pd.DataFrame(scores).groupby(["from", "network"])
    print(
        groups.mean().round(2).to_string(),
        groups[ranged].agg(["min", "max"]).round(2).to_string(),
        sep="\n\n",
        end="\n\n",
    )
