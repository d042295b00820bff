"""Standing segments: stations move only on clear evidence, and a fresh fit wins only if clearly better."""

from dataclasses import replace

import numpy as np

from bikeseg_pipeline.analysis.segments.candidates import TIE, Choice, judge_structure, smallest_segment
from bikeseg_pipeline.analysis.segments.comparison import Comparison
from bikeseg_pipeline.analysis.segments.folds import Fold
from bikeseg_pipeline.analysis.segments.identity import is_placed_alike
from bikeseg_pipeline.analysis.segments.options import SegmentOptions
from bikeseg_pipeline.analysis.segments.scores import explained_variance, intrinsic_scores

UNASSIGNED = -1
# A move must cut the station's squared distance by this share of its own, plus as much of the mean station's.
MOVE_MARGIN = 0.1
# A fresh fit must explain this much more held-out variance, or this share of what is left to explain.
REDRAW_GAIN, REDRAW_SHARE = 0.04, 0.25
# A small network's scores are noisier, so there the gain must be as large as the share of this many stations.
REDRAW_STATIONS = 4
# Where a fresh fit finds no structure, standing segments last while they explain this much.
LEAST_R2 = 0.05


def has_centres(options: SegmentOptions) -> bool:
    """Single linkage and DBSCAN make groups of any shape, which have no centre for a station to move to."""
    return options.method not in ("single", "dbscan")


def move_stations(comparison: Comparison, labels: np.ndarray, options: SegmentOptions) -> np.ndarray | None:
    """The segment ids on new days, from those so far. None if too few of the segments are left."""
    # A segment that has dwindled is its own centre, so its last stations would never leave by themselves.
    fewest = 1 if options.k else (smallest_segment(options, len(labels)) + 1) // 2
    ids, sizes = np.unique(labels[labels != UNASSIGNED], return_counts=True)
    if not (sizes >= fewest).any():
        return None
    moved = _reassign(
        comparison, np.where(np.isin(labels, ids[sizes >= fewest]), labels, UNASSIGNED), MOVE_MARGIN
    )
    return None if options.k and len(np.unique(moved)) != options.k else moved


def assess(
    comparison: Comparison, folds: list[Fold], labels: np.ndarray, fresh: Choice, options: SegmentOptions
) -> Choice:
    """Score standing segments as the candidates of a fresh fit are scored.

    The labels have seen the held-out days, which flatters them. So each fold's own days overrule them
    without a margin, and they are credited with no more than a fresh fit of as many segments.
    """
    segments = len(np.unique(labels))
    if segments == fresh.segments and is_placed_alike(labels, fresh.labels).all():
        return replace(fresh, labels=labels)
    scores = [explained_variance(fold.held_out, _reassign(fold.comparison, labels, 0)) for fold in folds]
    own = fresh.candidates[fresh.candidates.method == options.method]
    held_out_r2 = float(np.fmin(np.mean(scores or np.nan), own.held_out_r2[own.segments == segments].max()))
    silhouette = intrinsic_scores(comparison, labels)[0]
    structure = judge_structure(comparison, segments, held_out_r2, silhouette)
    return Choice(fresh.candidates, labels, held_out_r2, silhouette, structure)


def is_clearly_better(fresh: Choice, standing: Choice, options: SegmentOptions) -> bool:
    if np.isnan(standing.held_out_r2):
        # With no days to hold out, the standing segments have nothing to show for themselves either.
        return not is_placed_alike(standing.labels, fresh.labels).all()
    if fresh.segments == 1:
        return standing.segments > 1 and standing.held_out_r2 < LEAST_R2
    if options.choose_by == "silhouette":
        return fresh.silhouette > np.nan_to_num(standing.silhouette) + REDRAW_GAIN
    gain = max(REDRAW_GAIN, REDRAW_STATIONS / len(standing.labels))
    needed = np.clip(REDRAW_SHARE * (1 - standing.held_out_r2), TIE, gain)
    return bool(fresh.held_out_r2 > standing.held_out_r2 + needed)


def _reassign(comparison: Comparison, labels: np.ndarray, margin: float) -> np.ndarray:
    """One k-means step, in which a station leaves its segment only if it gains the margin.

    One step only: further ones would move stations because others had moved, not on their own evidence.
    """
    ids = np.unique(labels[labels != UNASSIGNED])
    is_member = labels[:, None] == ids
    distances = comparison.distances_to_centres(is_member).clip(0)
    # The last term settles ties, as between stations that are exactly alike.
    head_start = margin * (distances + distances.min(axis=1).mean()) + 1e-9
    return ids[(distances - head_start * is_member).argmin(axis=1)]
