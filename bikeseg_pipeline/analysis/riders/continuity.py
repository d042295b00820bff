"""Segment ids that last from month to month: a segment takes the id of the known one that it is most like."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from bikeseg_pipeline.analysis.riders.counts import RiderCounts, indicator
from bikeseg_pipeline.analysis.riders.features import day_curves, shares

# Hellinger distance within one block, from 0 (the same) to 1 (nothing in common).
FARTHEST_MATCH = 0.5
TRIPS_A_WEEK_EDGES = [2, 4, 8, 16]


def segment_signatures(counts: RiderCounts, labels: np.ndarray, days: int) -> pd.DataFrame:
    """Each segment's mean rider as distributions: `segment`, `block`, `feature`, `share`."""
    membership, attributes = counts.ticket_attributes()
    bands, sizes = len(TRIPS_A_WEEK_EDGES) + 1, np.bincount(labels)
    features = {
        "time": list(map(str, range(48))),
        "frequency": list(map(str, range(bands))),
        "zones": counts.zone_names,
        "tickets": [": ".join(attribute) for attribute in attributes],
    }
    totals = {block: np.zeros((len(sizes), len(names))) for block, names in features.items()}
    for chunk in counts.chunks():
        own, members = counts[chunk], indicator(labels[chunk], len(sizes)).T
        totals["time"] += members @ day_curves(own)
        totals["frequency"] += members @ indicator(
            np.digitize(7 * own.trips / days, TRIPS_A_WEEK_EDGES), bands
        )
        totals["zones"] += members @ shares(own.zones)
        totals["tickets"] += members @ shares(own.tickets @ membership)
    rows = [
        (segment, block, features[block][column], sums[segment, column] / sizes[segment])
        for block, sums in totals.items()
        for segment, column in np.argwhere(sums).tolist()
    ]
    return pd.DataFrame(rows, columns=["segment", "block", "feature", "share"])


def carry_ids(signatures: pd.DataFrame, known: pd.DataFrame | None, sizes: np.ndarray) -> np.ndarray:
    """An id for each segment. `known` holds one signature for each `segment_id` given so far.

    Matches are one to one, with the least summed distance. A segment whose hours are unlike those of every
    free id, or which is unlike it on the whole, gets a new id; new ids go to the largest segments first.
    """
    ids = np.zeros(len(sizes), dtype=np.int64)
    known_ids = np.unique([] if known is None else known["segment_id"]).astype(np.int64)
    if known is not None and len(known_ids):
        distances = {
            block: _hellinger(ours, known[known["block"] == block], len(sizes), known_ids)
            for block, ours in signatures.groupby("block")
            if (known["block"] == block).any()
        }
        overall = np.mean(list(distances.values()), axis=0)
        is_near = np.maximum(overall, distances["time"]) < FARTHEST_MATCH
        segments, matches = linear_sum_assignment(np.where(is_near, overall, FARTHEST_MATCH))
        is_kept = is_near[segments, matches]
        ids[segments[is_kept]] = known_ids[matches[is_kept]]
    newcomers = [segment for segment in np.argsort(-sizes, kind="stable") if not ids[segment]]
    ids[newcomers] = known_ids.max(initial=0) + 1 + np.arange(len(newcomers))
    return ids


def _hellinger(ours: pd.DataFrame, theirs: pd.DataFrame, segments: int, known_ids: np.ndarray) -> np.ndarray:
    left = ours.pivot(index="segment", columns="feature", values="share").reindex(range(segments))
    right = theirs.pivot(index="segment_id", columns="feature", values="share")
    right = right.reindex(index=known_ids, columns=left.columns)
    overlap = np.sqrt(left.fillna(0).to_numpy()) @ np.sqrt(right.fillna(0).to_numpy()).T
    return np.sqrt((1 - overlap).clip(0))
