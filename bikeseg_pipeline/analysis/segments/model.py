"""Fitting the segments, or updating standing ones."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.parallel import one_native_thread
from bikeseg_pipeline.analysis.segments.candidates import Choice, choose_segments
from bikeseg_pipeline.analysis.segments.changes import since_last_change
from bikeseg_pipeline.analysis.segments.comparison import Comparison, compare_stations
from bikeseg_pipeline.analysis.segments.confidence import station_confidence
from bikeseg_pipeline.analysis.segments.folds import make_folds
from bikeseg_pipeline.analysis.segments.identity import Group, lasting_ids
from bikeseg_pipeline.analysis.segments.methods import NOISE
from bikeseg_pipeline.analysis.segments.naming import OUTLIERS_ID, Name, name_segments
from bikeseg_pipeline.analysis.segments.options import SegmentOptions
from bikeseg_pipeline.analysis.segments.profiles import Profiles, profile_stations
from bikeseg_pipeline.analysis.segments.roles import station_traits
from bikeseg_pipeline.analysis.segments.standing import (
    UNASSIGNED,
    assess,
    has_centres,
    is_clearly_better,
    move_stations,
)
from bikeseg_pipeline.analysis.station_signal import NamedSignal


@dataclass(frozen=True)
class SegmentModel:
    """All that lasts from one analysis to the next. A segment's centre is always that of its stations."""

    segment_of: Mapping[str, int] = field(default_factory=dict)
    names: Mapping[int, str] = field(default_factory=dict)
    highest_id: int = 0
    """The highest segment id ever given."""

    def groups(self) -> dict[int, Group]:
        return {
            segment: (name, {station for station, own in self.segment_of.items() if own == segment})
            for segment, name in self.names.items()
            if segment != OUTLIERS_ID
        }


@dataclass(frozen=True)
class Segmentation:
    """The segments of one period. Arrays and `traits` have a row for each station of `profiles`."""

    named: NamedSignal
    options: SegmentOptions
    profiles: Profiles
    comparison: Comparison
    choice: Choice
    """Its labels are the segment ids."""
    traits: pd.DataFrame
    names: dict[int, Name]
    highest_id: int
    is_fresh: bool
    """Whether the segments were drawn anew, and not carried on from an earlier model."""
    is_better_fit: bool
    """Whether that is because the fresh fit beat the earlier model."""

    @property
    def model(self) -> SegmentModel:
        stations = self.named.station_ids[self.profiles.stations]
        return SegmentModel(
            dict(zip(stations, self.choice.labels.tolist(), strict=True)),
            {segment: name.text for segment, name in self.names.items()},
            self.highest_id,
        )

    @cached_property
    def confidence(self) -> np.ndarray:
        is_distinct = self.choice.structure == "distinct"
        with one_native_thread():
            return station_confidence(self.profiles, self.choice.labels, self.options, is_distinct)


def segment_stations(
    named: NamedSignal,
    options: SegmentOptions,
    is_unusual: np.ndarray | None = None,
    earlier: SegmentModel | None = None,
    mode: Literal["fit", "update", "keep"] = "fit",
    scheduler: str | None = None,
) -> Segmentation:
    """Segment the stations on the days that are not unusual. The ids of `earlier` carry on in every mode.

    `fit` draws the segments anew. `update` moves stations of `earlier` on clear evidence, and draws anew only
    if that is clearly better. `keep` is for the data that `earlier` was made from, and moves no station.
    """
    earlier = earlier or SegmentModel()
    profiles = since_last_change(profile_stations(named.signal, options.min_coverage, is_unusual))
    comparison = compare_stations(profiles, options, scheduler=scheduler)
    folds = make_folds(profiles, comparison, options, scheduler)
    fresh = choose_segments(comparison, folds, options, scheduler)
    traits, stations = station_traits(profiles), named.station_ids[profiles.stations]

    labels = np.array([earlier.segment_of.get(station, UNASSIGNED) for station in stations])
    labels[labels == OUTLIERS_ID] = UNASSIGNED
    is_kept = mode == "keep" and UNASSIGNED not in labels
    standing = None
    if mode != "fit" and has_centres(options):
        moved = labels if is_kept else move_stations(comparison, labels, options)
        standing = None if moved is None else assess(comparison, folds, moved, fresh, options)
    if standing and (is_kept or not is_clearly_better(fresh, standing, options)):
        choice = standing
    else:
        choice = replace(fresh, labels=_segment_ids(fresh.labels, stations, traits, named, earlier))
    is_fresh = choice is not standing
    names = name_segments(traits, choice.labels, named.signal.kind, None if mode == "fit" else earlier.names)
    highest_id = max(earlier.highest_id, *names)
    return Segmentation(
        named,
        options,
        profiles,
        comparison,
        choice,
        traits,
        names,
        highest_id,
        is_fresh,
        is_fresh and standing is not None,
    )


def _segment_ids(
    labels: np.ndarray, stations: np.ndarray, traits: pd.DataFrame, named: NamedSignal, earlier: SegmentModel
) -> np.ndarray:
    """The ids for a fresh fit's labels. New ids go from the largest segment to the smallest."""
    by_size = (
        pd.Series(labels[labels != NOISE])
        .value_counts(sort=False)
        .sort_values(ascending=False, kind="stable")
    )
    ranks = {label: rank for rank, label in enumerate(by_size.index, 1)} | {NOISE: OUTLIERS_ID}
    ranked = np.array([ranks[label] for label in labels])
    names = name_segments(traits, ranked, named.signal.kind)
    drawn = SegmentModel(
        dict(zip(stations, ranked, strict=True)), {rank: name.text for rank, name in names.items()}
    )
    ids = lasting_ids(drawn.groups(), earlier.groups(), earlier.highest_id)
    return np.array([ids.get(rank, OUTLIERS_ID) for rank in ranked])
