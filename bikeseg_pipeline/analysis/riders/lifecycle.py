"""Who is new, who stays, who comes back and who leaves, in figures that give no small group away.

A month's riders fall into cells: by what they were in the month before, and by what they are now. Every
published count is a sum of such cells. Counts are offered one by one, and one is published only if each small
cell might still hold `min_riders`, for all that a reader can tell (an audit by linear programming). No sum or
difference of published counts then describes a small group.
"""

import numpy as np
import pandas as pd
from scipy.optimize import linprog

from bikeseg_pipeline.analysis.riders.suppression import is_small, safe_flows

LIGHT, EXCLUDED = "light", "excluded"
"""Riders with too few trips for a segment, and the others who have none."""
UNSEGMENTED, POOLED = "unsegmented", "pooled"
UNSEEN, AWAY = "unseen", "away"
"""Not riding in a month: those who never have before, and those who have."""
STAGES = ["lapsed", "retained", "new", "returning"]
"""In the order in which they are offered."""


def rider_lifecycle(
    moves: pd.DataFrame, min_riders: int, is_complete: bool = True
) -> tuple[pd.DataFrame, list[str]]:
    """One month's `stage`, `group` and `riders`, and the stages that are withheld altogether.

    `moves` counts the `riders` by their group `before` and `now`: a segment's id as text, or one of the names
    above.
    """
    cells = _all_cells(moves, min_riders)
    stage = np.select(
        [
            cells.now.eq(AWAY) & cells.before.eq(AWAY),
            cells.now == AWAY,
            cells.before == UNSEEN,
            cells.before == AWAY,
        ],
        ["", "lapsed", "new", "returning"],
        "retained",
    )
    group = np.where(stage == "lapsed", cells.before, cells.now)
    audit = _Audit(cells.riders.to_numpy(), _known_sums(cells, min_riders), min_riders)
    stages = [name for name in STAGES if name in stage and (is_complete or name != "lapsed")]
    shown = [name for name in stages if audit.publish(stage == name)]

    figures = {
        (name, own): (stage == name) & (group == own) for name in shown for own in set(group[stage == name])
    }
    riders = {key: cells.riders[members].sum() for key, members in figures.items()}
    rows = [
        (*key, riders[key])
        for key in sorted(figures, key=lambda key: (STAGES.index(key[0]), -riders[key], key[1]))
        if riders[key] >= min_riders and audit.publish(figures[key])
    ]
    for name in shown:
        rest = cells.riders[stage == name].sum() - sum(count for own, _, count in rows if own == name)
        rows += [(name, POOLED, rest)] * bool(rest)
    return pd.DataFrame(rows, columns=["stage", "group", "riders"]), [s for s in stages if s not in shown]


def _all_cells(moves: pd.DataFrame, min_riders: int) -> pd.DataFrame:
    """With the empty cells too, since a reader does not know which those are."""
    for side in ("before", "now"):
        sizes = moves.groupby(side).riders.sum().reindex([LIGHT, EXCLUDED], fill_value=0)
        if sizes.all() and is_small(sizes, min_riders).any():
            moves = moves.replace({side: {LIGHT: UNSEGMENTED, EXCLUDED: UNSEGMENTED}})
    index = pd.MultiIndex.from_product(
        [sorted({*moves.before, UNSEEN}), sorted({*moves.now, AWAY})], names=["before", "now"]
    )
    counts = moves.groupby(["before", "now"]).riders.sum().reindex(index, fill_value=0)
    return counts.drop((UNSEEN, AWAY)).reset_index()


def _known_sums(cells: pd.DataFrame, min_riders: int) -> list[np.ndarray]:
    """What other tables and months tell: the sizes of the groups in both months, and the published flows."""
    groups = [cells.before == name for name in cells.before.unique() if name != UNSEEN]
    groups += [cells.now == name for name in cells.now.unique() if name != AWAY]
    between = cells[cells.before.str.isdigit() & cells.now.str.isdigit() & (cells.riders > 0)]
    flows = between.assign(
        month=0,
        from_segment_id=between.before.astype(int),
        to_segment_id=between.now.astype(int),
        from_riders=between.before.map(cells.groupby("before").riders.sum()),
        to_riders=between.now.map(cells.groupby("now").riders.sum()),
    )
    moves = [
        (cells.before == str(flow.from_segment_id)) & (cells.now == str(flow.to_segment_id))
        for flow in safe_flows(flows, min_riders).itertuples()
    ]
    return [each.to_numpy() for each in groups + moves if not is_small(cells.riders[each].sum(), min_riders)]


class _Audit:
    def __init__(self, riders: np.ndarray, known: list[np.ndarray], min_riders: int) -> None:
        self._riders, self._known, self._min_riders = riders, known, min_riders
        small = np.flatnonzero(is_small(riders, min_riders)).tolist()
        # A cell that is exposed already is no reason to withhold anything.
        self._protected = (
            small if self._are_safe(small, known) else [c for c in small if self._are_safe([c], known)]
        )

    def publish(self, members: np.ndarray) -> bool:
        """Whether the sum of these cells may be published. If so, it now counts as known."""
        if is_small(self._riders[members].sum(), self._min_riders):
            return False
        if is_safe := self._are_safe(self._protected, [*self._known, members]):
            self._known.append(members)
        return is_safe

    def _are_safe(self, cells: list[int], known: list[np.ndarray]) -> bool:
        """Whether each of the cells reaches `min_riders` in some table that has the known sums."""
        sums, left = np.reshape(known, (-1, len(self._riders))).astype(float), np.array(cells, int)
        while len(left):
            # One table usually vouches for many cells, so it aims at them all, and at the first above all.
            gains = np.zeros(len(self._riders))
            gains[left], gains[left[0]] = 1, len(self._riders) ** 2
            bounds = np.column_stack([np.zeros_like(gains), np.where(gains, self._min_riders, np.inf)])
            table = linprog(-gains, A_eq=sums, b_eq=sums @ self._riders, bounds=bounds).x
            is_reached = table[left] > self._min_riders - 1e-6
            if not is_reached[0]:
                return False
            left = left[~is_reached]
        return True
