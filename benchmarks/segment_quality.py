"""Scores the segments on many windows of real networks: `python -m benchmarks.segment_quality FOLDER`.

FOLDER is laid out as the tests' BIKESEG_TEST_DATA. Each network is loaded once, and all else is
worked out on its arrays. Every figure is a mean over the windows, with the worst window in brackets.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from bikeseg_pipeline import pipeline
from bikeseg_pipeline.analysis.days.frames import classify_days
from bikeseg_pipeline.analysis.days.options import DayOptions
from bikeseg_pipeline.analysis.segments.comparison import weighted_parts
from bikeseg_pipeline.analysis.segments.identity import is_placed_alike
from bikeseg_pipeline.analysis.segments.model import Segmentation, segment_stations
from bikeseg_pipeline.analysis.segments.options import SegmentOptions
from bikeseg_pipeline.analysis.segments.profiles import profile_stations
from bikeseg_pipeline.analysis.station_signal import SLOTS_PER_HOUR, NamedSignal, Signal, flow_signal
from bikeseg_pipeline.preparation.series.signal import read_signal
from bikeseg_pipeline.preparation.series.tables import ANALYSIS_DAYS
from bikeseg_pipeline.project import Project
from bikeseg_pipeline.warehouse.step import Run

PERIOD_DAYS = 56
OPTIONS = SegmentOptions(also_try=[])

THESIS = {
    "compare": "whole_series",
    "warping": "free",
    "method": "average",
    "choose_by": "silhouette",
    "min_stations": 1,
}
RECIPES = [
    {},
    {"level_discount": 0},
    {"method": "ward"},
    {"method": "k_medoids"},
    {"choose_by": "silhouette"},
    THESIS,
    THESIS | {"k": 8},
]


@dataclass(frozen=True)
class Network:
    """A first fit ends on each of `starts`, counted in days. Scores are on the `horizon` days that follow."""

    name: str
    files: str
    timezone: str
    country: str
    starts: Sequence[int]
    horizon: int


NETWORKS = [
    Network("GIRA", "gira/2024-02_2024-06", "Europe/Lisbon", "PT", range(42, 99, 7), 21),
    Network("Oslo", "gbfs/oslo", "Europe/Oslo", "NO", (7, 10), 7),
    Network("Bay Wheels", "gbfs/baywheels", "America/Los_Angeles", "US", (14, 21), 7),
    Network("Jersey City", "trips/jersey-city-2018", "America/New_York", "US", (28, 42, 56), 21),
    Network("Pittsburgh", "trips/pittsburgh", "America/New_York", "US", range(56, 470, 56), 21),
    Network("Edinburgh", "trips/edinburgh", "Europe/London", "GB", (21, 28), 14),
    Network("MiBici", "riders", "America/Mexico_City", "MX", (28, 42, 55), 21),
]


def load(network: Network, folder: Path) -> NamedSignal:
    """The signal of all its days."""
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(Path(scratch))
        project.add("city", timezone=network.timezone, country=network.country, from_day="2000-01-01")
        run = Run(project.warehouse("city"), paths=(folder.resolve() / network.files,))
        with pipeline.taking_turns(run):
            pipeline.update(run, {}, up_to=[ANALYSIS_DAYS])
        with run.warehouse.reading() as session:
            return read_signal(session, "auto")


def window(whole: NamedSignal, start: int, end: int) -> NamedSignal:
    """Some days of a signal, as the pipeline would have read them alone."""
    days, signal = slice(max(start, 0), end), whole.signal
    if signal.daily_trips is None:
        part = Signal(signal.values[:, days].copy(), signal.is_working_day[days])
    else:
        net_flow = np.nan_to_num(signal.values[:, days]) * (
            signal.traffic[:, None, None] / SLOTS_PER_HOUR
        ).astype(np.float32)
        part = flow_signal(net_flow, np.nan_to_num(signal.daily_trips[:, days]), signal.is_working_day[days])
    return NamedSignal(part, whole.station_ids, whole.days[days])


def analyse(
    named: NamedSignal, before: Segmentation | None = None, options: SegmentOptions = OPTIONS
) -> Segmentation:
    is_unusual = classify_days(named, DayOptions()).days.is_unusual.to_numpy()
    if before is None:
        return segment_stations(named, options, is_unusual)
    return segment_stations(named, options, is_unusual, before.model, "update")


def labels_of(found: Segmentation) -> pd.Series:
    return pd.Series(found.model.segment_of)


def moved(before: Segmentation, after: Segmentation) -> float:
    one, other = labels_of(before).align(labels_of(after), "inner")
    return float((one != other).mean())


def score(found: Segmentation, later: NamedSignal) -> float:
    """The share of the variance between the later plain typical days that the segments explain."""
    profiles = profile_stations(later.signal, min_coverage=0.9)
    means = profiles.mean_days(np.ones((1, len(later.days))))[0]
    days = pd.DataFrame(np.hstack(weighted_parts(profiles, means)), later.station_ids[profiles.stations])
    within = days - days.groupby(labels_of(found).reindex(days.index, fill_value=-1)).transform("mean")
    return float(1 - (within**2).sum().sum() / ((days - days.mean()) ** 2).sum().sum())


def stability(network: Network, whole: NamedSignal) -> Iterator[tuple[str, float]]:
    """From each first fit: three updates of a day, and apart from those up to four of a fortnight."""
    last = len(whole.days) - network.horizon
    fit = cache(lambda end: analyse(window(whole, end - PERIOD_DAYS, end)))
    for start in network.starts:
        for label, ends in (("day", range(start, start + 4)), ("fortnight", range(start, start + 57, 14))):
            found = fit(start)
            for earlier_end, end in pairwise(end for end in ends if end <= last):
                before, found = found, analyse(window(whole, end - PERIOD_DAYS, end), found)
                yield f"moved in a {label}", moved(before, found)
                yield f"fresh fits, moved in a {label}", 1 - placed_alike(fit(earlier_end), fit(end)).mean()
                later = window(whole, end, end + network.horizon)
                yield from (("score", score(found, later)), ("fresh fits, score", score(fit(end), later)))
                yield "least name_share", min(each.share for each in found.names.values())
                yield (
                    "in Mixed use",
                    np.mean([found.names[each].use == "Mixed use" for each in found.choice.labels]),
                )
                yield "redrawn", found.is_fresh
                same = [name == before.model.names.get(each) for each, name in found.model.names.items()]
                yield f"renamed in a {label}", 1 - float(np.mean(same))


def placed_alike(one: Segmentation, other: Segmentation) -> pd.Series:
    labels, others = labels_of(one).align(labels_of(other), "inner")
    return pd.Series(is_placed_alike(labels.to_numpy(), others.to_numpy()), labels.index)


def planted_changes(network: Network, whole: NamedSignal) -> Iterator[tuple[str, float]]:
    """Some stations take on the days of a station in a distant segment. Updates come weekly."""
    random = np.random.default_rng(0)
    for start in (each for each in network.starts if each + 28 <= len(whole.days)):
        found = analyse(window(whole, start - PERIOD_DAYS, start))
        if len(found.names) < 2:
            continue
        labels, stations = found.choice.labels, found.profiles.stations
        changed = random.choice(len(labels), max(2, len(labels) // 25), replace=False)
        apart = np.where(labels[changed, None] == labels, 0, found.comparison.distances[changed])
        donors = [random.choice(np.flatnonzero(row >= np.median(row[row > 0]))) for row in apart]
        planted = window(whole, 0, start + 28)
        planted.signal.values[stations[changed], start:] = planted.signal.values[stations[donors], start:]
        before = labels_of(found).iloc[changed]
        for end in range(start + 7, start + 29, 7):
            found = analyse(window(planted, end - PERIOD_DAYS, end), found)
        yield "planted changes moved in 4 weeks", (labels_of(found).reindex(before.index) != before).mean()
        now = [
            labels_of(found).reindex(whole.station_ids[stations[each]]).to_numpy()
            for each in (changed, donors)
        ]
        yield "planted changes in the right segment", np.mean(now[0] == now[1])


def calibration(whole: NamedSignal) -> pd.DataFrame:
    """Each station's confidence, and whether a fit on the weeks before or after places it alike."""
    rows = []
    for length in (7,) if len(whole.days) < 28 else (14, 21, 28, 56):
        for start in range(0, len(whole.days) - 2 * length + 1, max(7, len(whole.days) // 6)):
            pair = [analyse(window(whole, first, first + length)) for first in (start, start + length)]
            for one, other in (pair, pair[::-1]) if min(len(each.names) for each in pair) > 1 else ():
                confidence = pd.Series(one.confidence, labels_of(one).index)
                rows.append(
                    pd.DataFrame({"confidence": confidence, "alike": placed_alike(one, other)}).dropna()
                )
    return pd.concat(rows).astype(float)


def measure(network: Network, whole: NamedSignal) -> dict[str, str]:
    figures = pd.DataFrame(
        [*stability(network, whole), *planted_changes(network, whole)], columns=["what", "value"]
    )
    cells = {}
    for what, values in figures.astype({"value": float}).groupby("what", sort=False).value:
        worst = values.min() if any(word in what for word in ("score", "planted", "least")) else values.max()
        cells[what] = f"{values.mean():.3f} ({worst:.2f})"
    cells["redrawn"] = "{:.0f} of {}".format(*figures.query("what == 'redrawn'").value.agg(["sum", "size"]))
    stations = calibration(whole)
    for low, high in ((0.3, 0.5), (0.6, 0.8), (0.85, 1)):
        alike = stations.alike[stations.confidence.between(low, high)]
        cells[f"alike at confidence {low} to {high}"] = f"{alike.mean():.2f} of {len(alike)}"
    return cells


def recipes(whole: NamedSignal) -> Iterator[str]:
    """Fresh fits on three weeks by other settings, scored on the next three."""
    periods = [window(whole, start, start + 21) for start in range(0, len(whole.days) - 20, 21)]
    for settings in RECIPES:
        options = OPTIONS.model_copy(update=settings)
        scores = [score(analyse(named, options=options), later) for named, later in pairwise(periods)]
        yield f"{np.mean(scores):.2f} ({min(scores):.2f}) {settings or 'the default'}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    os.environ["BIKESEG_OFFLINE"] = "1"
    signals = {each.name: load(each, folder) for each in NETWORKS}
    table = pd.DataFrame({each.name: measure(each, signals[each.name]) for each in NETWORKS}).fillna("")
    for row in [("", *table.columns), ["---"] * (1 + len(table.columns)), *table.itertuples()]:
        print(f"| {' | '.join(row)} |")
    print("", *recipes(signals["GIRA"]), sep="\n")


if __name__ == "__main__":
    main()
