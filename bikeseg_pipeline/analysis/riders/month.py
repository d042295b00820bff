"""One month from start to end: filter, segment, describe, and give lasting ids."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bikeseg_pipeline.analysis.riders.continuity import carry_ids, segment_signatures
from bikeseg_pipeline.analysis.riders.counts import RiderCounts, indicator, uses_excluded_product
from bikeseg_pipeline.analysis.riders.naming import describe_segments
from bikeseg_pipeline.analysis.riders.options import RiderOptions
from bikeseg_pipeline.analysis.riders.pipelines import Segmentation, segment_riders
from bikeseg_pipeline.analysis.riders.profiles import profile_segments, published


@dataclass(frozen=True)
class RiderMonth:
    """A month's result. The first three fields are about single riders; the frames go by `segment_id`."""

    rows: np.ndarray
    """The rows of the counts that passed the filters."""
    segment_ids: np.ndarray
    """For each of those rows."""
    mixtures: csr_array
    """For each of those rows, its weight in each segment. The column is the `segment_id`."""
    segments: pd.DataFrame
    hours: pd.DataFrame
    zones: pd.DataFrame
    tickets: pd.DataFrame
    candidates: pd.DataFrame
    signatures: pd.DataFrame
    """For other months to recognise these segments by. Small cells are not withheld from it."""
    segmentation: Segmentation
    id_of_label: np.ndarray
    """The `segment_id` of each label of `segmentation`."""


def filter_riders(counts: RiderCounts, options: RiderOptions) -> tuple[np.ndarray, np.ndarray]:
    """Who is left out for an excluded product, and who else for too few trips."""
    is_excluded = uses_excluded_product(counts, options)
    return is_excluded, ~is_excluded & (counts.trips < options.min_trips)


def segment_month(
    counts: RiderCounts, days: int, options: RiderOptions, known: pd.DataFrame | None = None
) -> RiderMonth:
    """Segment a month of which `days` days have trips. `known` holds other months' signatures, one per id."""
    rows = np.flatnonzero(~np.logical_or(*filter_riders(counts, options)))
    counts = counts[rows]
    found = segment_riders(counts, options)
    profiles = profile_segments(counts, found.labels, options.min_riders)
    signatures = segment_signatures(counts, found.labels, days)
    ids = carry_ids(signatures, known, np.bincount(found.labels))

    def with_ids(frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.assign(segment_id=ids[frame["segment"]]).drop(columns="segment")
        return frame.sort_values("segment_id", kind="stable", ignore_index=True)

    return RiderMonth(
        rows=rows,
        segment_ids=ids[found.labels],
        mixtures=(found.mixtures @ indicator(ids, ids.max() + 1)).sorted_indices(),
        segments=with_ids(describe_segments(counts, found.labels, profiles, days)),
        hours=with_ids(published(profiles.hours)),
        zones=with_ids(published(profiles.zones)),
        tickets=with_ids(published(profiles.tickets)),
        candidates=found.candidates,
        signatures=with_ids(signatures),
        segmentation=found,
        id_of_label=ids,
    )
