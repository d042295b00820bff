"""Flows against pandas, and an audit of what a reader can work out from them."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from bikeseg_pipeline.analysis.flows.frames import DAY_PARTS, POOL, Trips, count_flows

PARTS = list(DAY_PARTS)


def random_trips(seed, stations, large_share=0.5):
    """Pairs with many riders, with a few, and with none."""
    random = np.random.default_rng(seed)
    chances = [(1 - large_share) / 2] + [(1 - large_share) / 6] * 3 + [large_share / 2] * 2
    rows = [
        (start, end, random.choice([7, 17], p=[0.7, 0.3]), rider, random.integers(60, 3000))
        for start in range(stations)
        for end in range(stations)
        for rider in random.choice(500, random.choice([0, 1, 3, 9, 12, 50], p=chances), replace=False)
        for _ in range(random.integers(1, 3))
    ]
    return pd.DataFrame(rows, columns=["start", "end", "hour", "rider", "seconds"])


def flows(trips, segment_of):
    return count_flows(Trips(*(trips[name].to_numpy() for name in trips)), np.array(segment_of), 10)


def test_without_rider_ids_every_trip_is_in_its_own_row():
    trips = random_trips(0, 5).assign(rider=-1)
    trips["hour"] = np.arange(len(trips)) % 24
    trips.loc[::7, "seconds"] = -1
    parts = pd.cut(trips.hour, [0, 6, 10, 16, 20, 24], right=False, labels=["night", *PARTS], ordered=False)
    minutes = trips.seconds.where(trips.seconds >= 0) / 60
    for table, ends in zip(flows(trips, [0, 0, 1, 1, 2]), (trips, trips // 2), strict=True):
        expected = minutes.groupby([ends.start, ends.end, parts.astype(str)]).agg(["size", "median"])
        found = table.astype({"day_part": str}).set_index(["start", "end", "day_part"]).sort_index()
        assert found.trips.to_dict() == expected["size"].to_dict()
        assert found.median_minutes.to_numpy() == pytest.approx(expected["median"], abs=0.051, nan_ok=True)


@pytest.mark.parametrize("seed", range(24))
def test_no_row_and_no_rest_is_small_and_no_small_pair_can_be_worked_out(seed):
    stations, random = 5 + seed % 3, np.random.default_rng(seed)
    segment_of = np.unique(random.integers(1 + seed % 4, size=stations), return_inverse=True)[1]
    trips = random_trips(seed, stations, large_share=[0.5, 0.8, 0.92][seed // 8])
    trips["day_part"] = np.where(trips.hour == 7, "morning", "evening")
    by_station, by_segment = flows(trips.drop(columns="day_part"), segment_of)
    assert by_station.trips.sum() == by_segment.trips.sum() == len(trips)

    shown = by_station[by_station.start != POOL]
    for (start, end), rows in shown.groupby(["start", "end"]):
        own = trips[(trips.start == start) & (trips.end == end)]
        own = own.groupby(own.day_part.where(own.day_part.isin(rows.day_part), "other"))
        assert own.size().to_dict() == dict(zip(rows.day_part, rows.trips, strict=True))
        assert own.rider.nunique().min() >= 10
    pooled = trips.merge(shown[["start", "end"]].drop_duplicates(), how="left_anti")
    for end in ("start", "end"):
        for station, riders in pooled.groupby(end).rider.nunique().items():
            assert riders >= 10 or station not in shown[end].to_numpy()

    # The unknowns are the trips of each pair in each part, within a row of segments or in their pool.
    cells = pd.MultiIndex.from_product(
        [range(stations), range(stations), ["morning", "evening"], [False, True]],
        names=["start", "end", "day_part", "is_unassigned"],
    ).to_frame(index=False)
    blocks = cells.assign(start=segment_of[cells.start], end=segment_of[cells.end])
    blocks.loc[cells.is_unassigned, ["start", "end"]] = POOL
    is_shown = pd.MultiIndex.from_frame(cells[["start", "end"]]).isin(
        list(zip(shown.start, shown.end, strict=True))
    )
    pairs = cells.copy()
    pairs.loc[~is_shown, ["start", "end"]] = POOL
    totals = [
        ((cells[end] == station) & (cells.day_part == part), count)
        for end in ("start", "end")
        for (station, part), count in trips.groupby([end, "day_part"])
        .size()
        .unstack(fill_value=0)
        .stack()
        .items()
    ]
    known = [*totals, *equations(by_station, pairs), *equations(by_segment, blocks)]

    small = trips.groupby(["start", "end"]).rider.nunique().loc[lambda riders: riders < 10]
    targets = [(cells.start == start) & (cells.end == end) for start, end in small.index]
    small = (
        trips.groupby([segment_of[trips.start], segment_of[trips.end]]).rider.nunique().loc[lambda n: n < 10]
    )
    targets += [(segment_of[cells.start] == a) & (segment_of[cells.end] == b) for a, b in small.index]
    for target in targets:
        assert least(target, known) < 1e-6 or least(target, totals) > 1e-6


def equations(table, cells):
    for (start, end), rows in cells.groupby(["start", "end"]):
        own = table[(table.start == start) & (table.end == end)]
        parts = rows.day_part.where(rows.day_part.isin(own.day_part), "other")
        for part in parts.unique() if len(own) else []:
            yield cells.index.isin(rows.index[parts == part]), own.trips[own.day_part == part].sum()


def least(target, known):
    sums, values = zip(*known, strict=True)
    return linprog(np.array(target, float), A_eq=np.array(sums, float), b_eq=values).fun


def test_a_lone_small_pair_takes_three_others_into_the_pool_and_no_more():
    riders = {(start, end): 20 + start + end for start in range(4) for end in range(4)} | {(3, 3): 2}
    rows = [(*pair, 8, rider, 600) for pair, count in riders.items() for rider in range(count)]
    by_station, _ = flows(pd.DataFrame(rows, columns=["start", "end", "hour", "rider", "seconds"]), [0] * 4)
    assert set(riders) - set(zip(by_station.start, by_station.end, strict=True)) == {
        (3, 3),
        (0, 3),
        (3, 0),
        (0, 0),
    }


def test_the_order_of_the_trips_does_not_matter():
    trips = random_trips(3, 7, large_share=0.9)
    segments = [0, 0, 0, 1, 1, 1, 2]
    for one, other in zip(flows(trips, segments), flows(trips[::-1], segments), strict=True):
        pd.testing.assert_frame_equal(one, other)
