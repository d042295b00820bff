"""The whole analysis in one call, and its results as frames with the stations' ids."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.segments.candidates import VERDICTS, Choice, choose_segments
from bikeseg_pipeline.analysis.segments.comparison import Comparison, compare_stations
from bikeseg_pipeline.analysis.segments.identity import lasting_ids
from bikeseg_pipeline.analysis.segments.methods import NOISE, tree_method
from bikeseg_pipeline.analysis.segments.options import SegmentOptions
from bikeseg_pipeline.analysis.segments.profiles import Profiles, profile_stations
from bikeseg_pipeline.analysis.segments.summary import (
    Segment,
    daily_activity,
    describe_segments,
    station_confidence,
)
from bikeseg_pipeline.analysis.station_signal import SLOT_MINUTES, NamedSignal

OUTLIERS_ID = 0


@dataclass(frozen=True)
class Segmentation:
    named: NamedSignal
    method: str
    profiles: Profiles
    comparison: Comparison
    choice: Choice
    segments: dict[int, Segment]
    confidence: np.ndarray

    def station_profiles(self) -> pd.DataFrame:
        return self._by_slot("station_id", self._ids(), value=self.profiles.typical_days)

    def left_out_stations(self) -> pd.DataFrame:
        positions = np.array(list(self.profiles.left_out), dtype=int)
        return pd.DataFrame(
            {
                "station_id": self.named.station_ids[positions],
                "reason": list(self.profiles.left_out.values()),
                "coverage": self.profiles.coverage[positions],
            }
        )

    def dtw_distances(self) -> pd.DataFrame:
        a, b = np.triu_indices(len(self.profiles.stations), 1)
        ids = self._ids()
        return pd.DataFrame(
            {"station_a": ids[a], "station_b": ids[b], "distance": self.comparison.distances[a, b]}
        )

    def dendrogram(self) -> pd.DataFrame:
        leaves = pd.DataFrame({"station_id": self._ids(), "height": 0.0, "stations": 1})
        tree = self.comparison.linkage(tree_method(self.method))
        merges = pd.DataFrame(tree, columns=["left_node", "right_node", "height", "stations"])
        return pd.concat([leaves, merges], ignore_index=True).reset_index(names="node")

    def overview(self) -> pd.DataFrame:
        chosen = self.choice.candidates.query("is_chosen")[["method", "segments", "silhouette", "carry_over"]]
        return chosen.assign(
            first_day=self.named.days[0],
            last_day=self.named.days[-1],
            days=len(self.named.days),
            signal=self.named.signal.kind,
            stations=len(self.profiles.stations),
            stations_left_out=len(self.profiles.left_out),
            structure=self.choice.structure,
            verdict=VERDICTS[self.choice.structure],
        )

    def station_segments(self) -> pd.DataFrame:
        segment_ids = np.empty(len(self.confidence), dtype=int)
        for segment_id, segment in self.segments.items():
            segment_ids[segment.members] = segment_id
        return pd.DataFrame(
            {"station_id": self._ids(), "segment_id": segment_ids, "confidence": self.confidence}
        )

    def segment_list(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "segment_id": segment_id,
                **vars(segment.wording),
                "stations": len(segment.members),
                "typical_station_id": self._ids()[segment.most_typical],
                "confidence": self.confidence[segment.members].mean().round(3),
            }
            for segment_id, segment in self.segments.items()
        )

    def templates(self) -> pd.DataFrame:
        curves = np.array([(each.template, each.low, each.high) for each in self.segments.values()])
        value, low, high = curves.swapaxes(0, 1)
        return self._by_slot("segment_id", np.array(list(self.segments)), value=value, low=low, high=high)

    def segment_days(self) -> pd.DataFrame:
        activity = daily_activity(self.profiles, list(self.segments.values()))
        index = pd.MultiIndex.from_product([self.segments, self.named.days], names=["segment_id", "day"])
        return pd.DataFrame({"activity": activity.ravel().round(4)}, index).dropna().reset_index()

    def _ids(self) -> pd.Categorical:
        return self.named.ids_of(self.profiles.stations)

    def _by_slot(self, key: str, owners: np.ndarray | pd.Categorical, **curves: np.ndarray) -> pd.DataFrame:
        """Each of `curves` is (owners, kinds of day, 72). Closed slots get no row."""
        kinds = [kind.name for kind in self.profiles.kinds]
        levels = [owners, kinds, range(0, 24 * 60, SLOT_MINUTES)]
        index = pd.MultiIndex.from_product(levels, names=[key, "day_kind", "minute_of_day"])
        return (
            pd.DataFrame({name: each.ravel() for name, each in curves.items()}, index).dropna().reset_index()
        )


def segment_stations(
    named: NamedSignal,
    options: SegmentOptions,
    earlier: pd.DataFrame,
    highest_id: int = 0,
    scheduler: str | None = None,
) -> Segmentation:
    """`earlier` has the `station_id`, `segment_id` and `place` of the last analysis, whose ids carry on."""
    profiles = profile_stations(named.signal, options.min_coverage)
    comparison = compare_stations(profiles, options, scheduler=scheduler)
    choice = choose_segments(profiles, comparison, options, scheduler)
    segments = describe_segments(profiles, comparison, choice.labels)
    confidence = station_confidence(profiles, segments, options.level_discount)

    station_ids = named.station_ids[profiles.stations]
    proper = [each for each in segments if choice.labels[each.members[0]] != NOISE]
    before = earlier[earlier.segment_id != OUTLIERS_ID].groupby("segment_id")
    ids = lasting_ids(
        [(each.wording.place, set(station_ids[each.members])) for each in proper],
        {segment_id: (rows.place.iloc[0], set(rows.station_id)) for segment_id, rows in before},
        highest_id,
    )
    by_id = dict(sorted(zip([*ids, OUTLIERS_ID], segments, strict=False), key=lambda pair: pair[0]))
    return Segmentation(named, options.method, profiles, comparison, choice, by_id, confidence)
