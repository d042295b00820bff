"""The deletions and additions of the paper's search, compiled for the plain model."""

import numpy as np

from bikeseg_pipeline.analysis.biclustering.moments import (
    COUNT,
    add,
    h_score,
    inner_kernel,
    kernel,
    residue_sum,
    set_template,
)

# Rows, or columns, are dropped many at a time while there are more than this.
MANY_LINES = 100
# A residue that exceeds H by less than this share differs from it only by rounding.
ROUNDING = 1e-11


@kernel
def carve(moments: np.ndarray, lines: np.ndarray, row_count: int, delta: float) -> tuple[np.ndarray, int]:
    """Which of a submatrix's `lines` (its rows, then its columns) make its bicluster, and its size."""
    rows, columns = (0, row_count), (row_count, len(lines))
    # Each line's total over the crossing lines that are in; then the total of the whole bicluster.
    totals = np.zeros((len(lines) + 1, moments.shape[1]))
    whole, template = totals[-1], np.zeros(moments.shape[1])
    is_in = np.zeros(len(lines), np.bool_)
    for line in range(len(lines)):
        _toggle(moments, lines, row_count, totals, is_in, line)

    # 1. Drop at once all rows, then all columns, that fit worse than the average.
    is_changed = True
    while is_changed:
        is_changed = False
        for first, stop in (rows, columns):
            h = h_score(whole)
            if h > delta and is_in[first:stop].sum() > MANY_LINES:
                set_template(template, whole)
                for line in range(first, stop):
                    if is_in[line] and _mean_residue(totals, line, template) > h * (1 + ROUNDING):
                        _toggle(moments, lines, row_count, totals, is_in, line)
                        is_changed = True

    # 2. Drop the one row or column that fits worst.
    while whole[COUNT] >= 2 and h_score(whole) > delta:
        set_template(template, whole)
        worst, worst_residue = 0, -np.inf
        for line in range(len(lines)):
            # A line that holds every curve left has to stay.
            if is_in[line] and totals[line, COUNT] < whole[COUNT]:
                residue = _mean_residue(totals, line, template)
                if residue > worst_residue:
                    worst, worst_residue = line, residue
        _toggle(moments, lines, row_count, totals, is_in, worst)

    # 3. Add all columns, then all rows, that fit no worse than the average.
    is_changed = whole[COUNT] >= 1
    while is_changed:
        is_changed = False
        for first, stop in (columns, rows):
            h = h_score(whole)
            set_template(template, whole)
            for line in range(first, stop):
                if not is_in[line] and _mean_residue(totals, line, template) <= h + ROUNDING * delta:
                    _toggle(moments, lines, row_count, totals, is_in, line)
                    is_changed = True

    for line in range(len(lines)):
        is_in[line] &= totals[line, COUNT] > 0
    return is_in, int(whole[COUNT])


@inner_kernel
def _mean_residue(totals: np.ndarray, line: int, template: np.ndarray) -> float:
    count = totals[line, COUNT]
    return residue_sum(totals, line, template) / count if count else np.inf


@kernel
def _toggle(
    moments: np.ndarray, lines: np.ndarray, row_count: int, totals: np.ndarray, is_in: np.ndarray, line: int
) -> None:
    """Put a line in or take it out, and keep the totals true."""
    is_in[line] = not is_in[line]
    sign = 1.0 if is_in[line] else -1.0
    first, stop = (row_count, len(lines)) if line < row_count else (0, row_count)
    for crossing in range(first, stop):
        add(totals, crossing, moments, lines[line] + lines[crossing], sign)
    add(totals, len(lines), totals, line, sign)
