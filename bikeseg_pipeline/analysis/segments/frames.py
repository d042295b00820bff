"""The results of a segmentation as frames, with the stations' ids. The columns are those of the tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.segments.candidates import VERDICTS
from bikeseg_pipeline.analysis.segments.methods import tree_method
from bikeseg_pipeline.analysis.segments.model import Segmentation
from bikeseg_pipeline.analysis.segments.naming import OUTLIERS_ID
from bikeseg_pipeline.analysis.segments.sentences import describe_template
from bikeseg_pipeline.analysis.station_signal import SLOT_MINUTES, known_mean

SPREAD_QUANTILES = (0.1, 0.9)
# A day's activity counts if the network was open for this share of its longest day.
WHOLE_DAY_SHARE = 0.75


def station_profiles(found: Segmentation) -> pd.DataFrame:
    return _by_slot(found, "station_id", _station_ids(found), value=found.profiles.typical_days)


def left_out_stations(found: Segmentation) -> pd.DataFrame:
    positions = np.array(list(found.profiles.left_out), dtype=int)
    return pd.DataFrame(
        {
            "station_id": found.named.station_ids[positions],
            "reason": list(found.profiles.left_out.values()),
            "coverage": found.profiles.coverage[positions],
        }
    )


def dtw_distances(found: Segmentation) -> pd.DataFrame:
    a, b = np.triu_indices(len(found.profiles.stations), 1)
    ids = _station_ids(found)
    return pd.DataFrame(
        {"station_a": ids[a], "station_b": ids[b], "distance": found.comparison.distances[a, b]}
    )


def dendrogram(found: Segmentation) -> pd.DataFrame:
    leaves = pd.DataFrame({"station_id": _station_ids(found), "height": 0.0, "stations": 1})
    tree = found.comparison.linkage(tree_method(found.options.method))
    merges = pd.DataFrame(tree, columns=["left_node", "right_node", "height", "stations"])
    return pd.concat([leaves, merges], ignore_index=True).reset_index(names="node")


def cluster_candidates(found: Segmentation) -> pd.DataFrame:
    return found.choice.candidates.rename(columns={"held_out_r2": "carry_over"})


def overview(found: Segmentation) -> pd.DataFrame:
    row = {
        "first_day": found.named.days[0],
        "last_day": found.named.days[-1],
        "days": len(found.named.days),
        "signal": found.named.signal.kind,
        "method": found.options.method,
        "segments": len(found.names.keys() - {OUTLIERS_ID}),
        "stations": len(found.profiles.stations),
        "stations_left_out": len(found.profiles.left_out),
        "silhouette": found.choice.silhouette,
        "carry_over": found.choice.held_out_r2,
        "structure": found.choice.structure,
        "verdict": VERDICTS[found.choice.structure],
    }
    return pd.DataFrame([row])


def station_segments(found: Segmentation) -> pd.DataFrame:
    is_outdated = found.profiles.relevance <= 0.5
    changed = pd.Series(found.named.days[is_outdated.argmin(axis=1)]).where(is_outdated.any(axis=1))
    own = found.traits[["role", "stock_level", "swing", "daytime_gain", "mean_fill"]].round(4)
    return own.assign(
        station_id=_station_ids(found),
        segment_id=found.choice.labels,
        confidence=found.confidence,
        changed_around=changed,
    )


def segments(found: Segmentation, own_names: Mapping[int, str]) -> pd.DataFrame:
    """`own_names` are the user's, by segment id. A generated name that one takes gets its id added."""
    signal, kinds, rows = found.named.signal, [kind.name for kind in found.profiles.kinds], []
    taken = {name.casefold() for segment, name in own_names.items() if segment in found.names}
    for segment, members in _members(found).items():
        name = found.names[segment]
        text = own_names.get(
            segment, f"{name.text} #{segment}" if name.text.casefold() in taken else name.text
        )
        template = found.profiles.typical_days[members].mean(axis=0, dtype=np.float64)
        is_own_range = signal.has_own_range(found.profiles.stations[members])
        habits = describe_template(dict(zip(kinds, template, strict=True)), signal.kind, is_own_range)
        medoid = members[found.comparison.distances[np.ix_(members, members)].sum(axis=1).argmin()]
        rows.append(
            {
                "segment_id": segment,
                "name": text,
                "stations": len(members),
                "sentence": f"{text}: {habits}.",
                "place": name.use,
                "typical_station_id": _station_ids(found)[medoid],
                "confidence": found.confidence[members].mean().round(3),
                "generated_name": name.text,
                "name_test": name.test,
                "name_share": round(name.share, 3),
            }
        )
    return pd.DataFrame(rows)


def segment_templates(found: Segmentation) -> pd.DataFrame:
    days = [found.profiles.typical_days[members] for members in _members(found).values()]
    value = np.array([each.mean(axis=0, dtype=np.float64) for each in days])
    low, high = np.stack([np.quantile(each, SPREAD_QUANTILES, axis=0) for each in days], axis=1)
    return _by_slot(found, "segment_id", np.array(list(found.names)), value=value, low=low, high=high)


def segment_days(found: Segmentation) -> pd.DataFrame:
    """The mean station's trips, or under fill its summed changes, on every whole day, even if unusual."""
    profiles = found.profiles
    open_slots, trips = profiles.is_open.sum(axis=1), profiles.signal.daily_trips
    activity = profiles.movements * open_slots.max() if trips is None else trips[profiles.stations]
    means = np.array([known_mean(activity[members], axis=0) for members in _members(found).values()])
    means[:, open_slots < WHOLE_DAY_SHARE * open_slots.max()] = np.nan
    index = pd.MultiIndex.from_product([found.names, found.named.days], names=["segment_id", "day"])
    return pd.DataFrame({"activity": means.ravel().round(4)}, index).dropna().reset_index()


def _members(found: Segmentation) -> dict[int, np.ndarray]:
    return {segment: np.flatnonzero(found.choice.labels == segment) for segment in found.names}


def _station_ids(found: Segmentation) -> pd.Categorical:
    return found.named.ids_of(found.profiles.stations)


def _by_slot(
    found: Segmentation, key: str, owners: np.ndarray | pd.Categorical, **curves: np.ndarray
) -> pd.DataFrame:
    """Each of `curves` is (owners, kinds of day, 72). Closed slots get no row."""
    kinds = [kind.name for kind in found.profiles.kinds]
    levels = [owners, kinds, range(0, 24 * 60, SLOT_MINUTES)]
    index = pd.MultiIndex.from_product(levels, names=[key, "day_kind", "minute_of_day"])
    return pd.DataFrame({name: each.ravel() for name, each in curves.items()}, index).dropna().reset_index()
