"""What a reader can work out from the lifecycle, the segments' sizes and their flows."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from bikeseg_pipeline.analysis.riders.lifecycle import rider_lifecycle
from bikeseg_pipeline.analysis.riders.suppression import safe_flows

SEGMENTS = ["1", "2"]


def random_moves(seed, sizes):
    random = np.random.default_rng(seed)
    cells = [(a, b) for a in [*SEGMENTS, "light", "away", "unseen"] for b in [*SEGMENTS, "light", "away"]][
        :-1
    ]
    moves = pd.DataFrame(cells, columns=["before", "now"])
    moves["riders"] = random.choice(sizes, len(moves)) + 40 * (moves.before == moves.now)
    moves["stage"] = moves.before.map({"unseen": "new", "away": "returning"}).fillna("retained")
    moves.loc[moves.now == "away", "stage"] = np.where(
        moves.before[moves.now == "away"] == "away", "", "lapsed"
    )
    return moves.assign(group=moves.now.where(moves.now != "away", moves.before))


def published(moves):
    flows = moves[moves.before.isin(SEGMENTS) & moves.now.isin(SEGMENTS) & (moves.riders > 0)]
    flows = flows.assign(
        month=1,
        from_segment_id=flows.before,
        to_segment_id=flows.now,
        from_riders=flows.before.map(moves.groupby("before").riders.sum()),
        to_riders=flows.now.map(moves.groupby("now").riders.sum()),
    )
    flows = safe_flows(flows, 10).rename(columns={"from_segment_id": "before", "to_segment_id": "now"})
    return flows, *rider_lifecycle(moves.loc[moves.riders > 0, ["before", "now", "riders"]], 10)


def test_nothing_is_withheld_where_no_group_is_small():
    moves = random_moves(0, [10, 25, 60])
    _, rows, withheld = published(moves)
    expected = moves[moves.stage != ""].groupby(["stage", "group"]).riders.sum()
    assert (rows.set_index(["stage", "group"]).riders.to_dict(), withheld) == (expected.to_dict(), [])


@pytest.mark.parametrize("seed", range(15))
def test_no_sum_or_difference_of_published_counts_is_a_small_group(seed):
    moves = random_moves(seed, [0, 0, 2, 6, 12, 30, 30])
    flows, rows, withheld = published(moves)
    assert (rows.riders >= 10).all()
    known = [moves.before == group for group in [*SEGMENTS, "light", "away"]]
    known += [moves.now == group for group in [*SEGMENTS, "light"]]
    known += [(moves.before == flow.before) & (moves.now == flow.now) for flow in flows.itertuples()]
    for stage in {"new", "retained", "returning", "lapsed"} - set(withheld):
        own, is_in_stage = rows[rows.stage == stage], moves.stage == stage
        assert own.riders.sum() == moves.riders[is_in_stage].sum()
        known += [is_in_stage, *(is_in_stage & (moves.group == group) for group in own.group)]

    # A group can be worked out if it lies in the span of the known sums, with or without empty cells.
    sums, small = np.array(known, float), moves.index[moves.riders < 10]
    projection = np.linalg.pinv(sums) @ sums
    for size in range(1, 5):
        for cells in map(list, combinations(small, size)):
            group = np.isin(moves.index, cells)
            assert not (0 < moves.riders[group].sum() < 10 and np.allclose(projection @ group, group))
