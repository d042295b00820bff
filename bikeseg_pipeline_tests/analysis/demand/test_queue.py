from itertools import product

import numpy as np
import pytest
from scipy.linalg import expm

from bikeseg_pipeline.analysis.demand import transitions
from bikeseg_pipeline.analysis.demand.dock_moves import best_dock_moves
from bikeseg_pipeline.analysis.demand.plan import BIKE_COST, STOP_COST, best_moves
from bikeseg_pipeline.analysis.demand.queue import expected_losses, run_forward
from bikeseg_pipeline.analysis.demand.targets import Outlook


def exact_span(pickups, returns, docks, grouping):
    """The chain written out group size by group size. Two more columns count lost pickups and returns."""
    generator = np.zeros((docks + 3, docks + 3))
    for bikes, size in product(range(docks + 1), range(1, 60)):
        chance = (1 - grouping) ** 2 * grouping ** (size - 1)
        for column, rate, wished in ((-2, pickups, bikes - size), (-1, returns, bikes + size)):
            after = min(max(wished, 0), docks)
            generator[bikes, after] += rate * chance
            generator[bikes, bikes] -= rate * chance
            generator[bikes, column] += rate * chance * abs(wished - after)
    found = expm(generator)[:-2]
    return found[:, :-2], found[:, -2:]


def random_losses(random, docks):
    return Outlook(0.1, 6).losses(random.gamma(0.7, 2, (18, 2)), docks, 0)


def test_one_bike_serves_the_first_rider_if_any_comes():
    assert expected_losses(np.array([[2.0, 0]]), np.zeros(2), 0.0, 1.0, False)[0] == pytest.approx(
        [2, 1 + np.exp(-2)], abs=1e-5
    )


@pytest.mark.parametrize(
    ("docks", "grouping", "size"), [(0, 0.2, 2), (1, 0.0, 1), (7, 0.3, 4), (12, 0.1, 900)]
)
def test_both_passes_agree_with_the_matrix_exponential(docks, grouping, size):
    rates = size * np.random.default_rng(docks).random((4, 2)) * [[1, 1], [0, 1], [0, 0], [1, 1]]
    spans = [exact_span(*span, docks, grouping) for span in rates]
    later = np.zeros(docks + 1)
    for step, lost in reversed(spans):
        later = lost.sum(axis=1) + 0.9 * step @ later
    assert expected_losses(rates, np.zeros(docks + 1), grouping, 0.9, False)[0] == pytest.approx(
        later, rel=1e-4, abs=1e-4
    )

    chances = np.eye(docks + 1)[docks // 2]
    path, losses = run_forward(chances, rates, grouping)
    for span, (step, lost) in enumerate(spans):
        assert losses[span] == pytest.approx(chances @ lost, rel=1e-4, abs=1e-4)
        chances = chances @ step
        assert path[span] == pytest.approx(chances, abs=1e-5)


def test_the_table_of_transitions_agrees_with_the_matrix_exponential():
    ratio, size = 14, 17
    use = np.exp(transitions.FIRST_LOG_SIZE + size * transitions.LOG_SIZE_STEP)
    renew = use / np.exp(transitions.FIRST_LOG_RATIO + ratio * transitions.LOG_RATIO_STEP)
    step, lost = exact_span(use, renew, transitions.LEVELS - 1, 0.2)
    nudged, _ = exact_span(use * 1.0001, renew, transitions.LEVELS - 1, 0.2)
    found = transitions.transitions(0.2).outcomes[ratio, size]
    chance = found[..., transitions.CHANCE]
    assert chance == pytest.approx(step, abs=1e-3)
    assert found[:6, :6, transitions.USE_SCORE] == pytest.approx(
        np.log(nudged[:6, :6] / step[:6, :6]) * 1e4, abs=0.01
    )
    assert use * (chance * found[..., transitions.LOST_SHARE]).sum(axis=1) == pytest.approx(
        lost[:, 0], abs=1e-3
    )


def test_a_station_is_filled_before_its_riders_leave_and_emptied_before_they_come():
    day = np.full((24, 2), 0.05)
    day[8, 0] = day[18, 1] = 14
    targets = Outlook(0.0, 24).targets(np.array([day, day]), 16)[1]
    assert targets[7, 0] >= 14 and targets[17, 0] <= 2
    assert ((targets[:, 1] <= targets[:, 0]) & (targets[:, 0] <= targets[:, 2])).all()
    assert Outlook(0.0, 24).targets(np.zeros((2, 24, 2)), 16)[0, 0].tolist() == [8, 0, 16]
    assert Outlook(0.0, 24).targets(np.array([day, day]) * [0, 1], None)[1, 17, 0] == 0


@pytest.mark.parametrize("seed", range(30))
def test_a_plan_is_the_best_of_all_plans(seed):
    random = np.random.default_rng(seed)
    docks = random.integers(5, 11, 4)
    losses, bikes = [random_losses(random, count) for count in docks], random.integers(docks + 1)
    budget = int(random.integers(2, 14))

    def worth(moves):
        saved = sum(
            loss[now] - loss[now + move] for loss, now, move in zip(losses, bikes, moves, strict=True)
        )
        return saved - BIKE_COST * np.abs(moves).sum() / 2 - STOP_COST * np.count_nonzero(moves)

    choices = [
        [m for m in range(-now, count - now + 1) if abs(m) not in (1, 2)]
        for now, count in zip(bikes, docks, strict=True)
    ]
    allowed = [moves for moves in product(*choices) if sum(moves) == 0 and sum(map(abs, moves)) <= 2 * budget]
    moves = best_moves(losses, bikes, budget)
    assert tuple(moves) in allowed
    assert worth(moves) == pytest.approx(max(map(worth, allowed)))


def test_a_station_is_not_asked_to_give_and_to_take():
    assert best_moves([np.array([9.0, 8, 7, 0, 1, 2, 3, 4])], np.array([4]), 10**9).tolist() == [0]
    assert best_moves([], np.zeros(0, int), 5).tolist() == []


def test_docks_go_from_idle_stations_to_short_ones_while_that_pays():
    need = {0: 0.0, 1: 400.0, 2: 100.0}
    moves = best_dock_moves(lambda station, docks: need[station] / docks, {0: 20, 1: 10, 2: 10}, budget=99)
    best = min(range(11), key=lambda more: 400 / (10 + more) + 100 / (20 - more))
    assert moves.giver.tolist() == [0] * 10
    assert (moves.taker == 1).sum() == best
    assert (moves.saved - moves.lost).is_monotonic_decreasing
