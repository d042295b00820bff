import numpy as np
import pandas as pd
import pytest

from bikeseg_pipeline.analysis.forecasts import lookback
from bikeseg_pipeline.analysis.forecasts.blend import Blend
from bikeseg_pipeline.analysis.forecasts.cases import Cases
from bikeseg_pipeline.analysis.forecasts.grid import Grid
from bikeseg_pipeline.analysis.forecasts.queue_runs import count_flows, run_queues
from bikeseg_pipeline_tests.analysis.forecasts.commuters import ZONE


def days_of(slots):
    """The earlier days of a calendar in which every day is a working day."""
    times = pd.date_range("2024-05-06", periods=slots, freq="20min", tz=ZONE)
    return Grid.of(
        pd.DataFrame({"station_id": "a", "slot_start": times, "is_working_day": True}), None, 99
    ).earlier_days


def case(origin, *targets):
    return Cases(np.array([0]), np.array([0]), np.array([origin]), np.array([targets]))


def test_a_typical_day_weighs_the_known_earlier_days_by_their_age():
    values = np.full((1, 4 * 72), 99, np.float32)
    values[0, [10, 82, 154]] = 2, np.nan, 8
    old, new = 0.5 ** (3 / 14), 0.5 ** (1 / 14)
    mean, _, weight = lookback.typical(values, case(3 * 72, 226), days_of(4 * 72), 0).ravel()
    assert (mean, weight) == pytest.approx(((2 * old + 8 * new) / (old + new), old + new))


def test_a_replay_stops_at_empty():
    bikes = np.full((1, 2 * 72), 10, np.float32)
    bikes[0, 20:30], bikes[0, 30:] = 2, 7
    now, room = np.float32([3]), np.float32([20])
    level, _, empty, _ = lookback.replays(bikes, case(80, 85, 95, 105), days_of(2 * 72), now, room)[:, 0]
    assert (list(level), list(empty)) == (pytest.approx([3, 0, 5]), [0, 1, 0])


def test_the_queue_sees_the_demand_that_an_empty_station_hides_and_no_van():
    random, bikes, empty = np.random.default_rng(0), [0], [0]
    for slot in range(29 * 72):
        empty.append(20 * (bikes[-1] == 0))
        bikes.append(15 if slot % 144 == 0 else max(bikes[-1] - (random.random() < 0.25), 0))
    flows = count_flows(*np.float32([[bikes], [empty], [np.zeros(len(bikes))]]))
    origin = 28 * 72
    found = run_queues(
        flows, case(origin, origin + 40), days_of(len(bikes)), np.float32([30]), np.float32([40])
    )
    assert np.mean(empty) > 10
    assert found[0, 0, 0] == pytest.approx(-0.25 * 40.5, rel=0.15)


def test_the_blend_finds_the_guess_that_is_right_at_each_horizon():
    random = np.random.default_rng(0)
    guesses, steps = random.normal(size=(8000, 2)).astype(np.float32), random.choice([1, 72], 8000)
    outcome = np.where(steps == 1, *guesses.T) + np.where(steps == 1, 0.5, 2) * random.normal(size=8000)
    blend, _ = Blend.fit(guesses, outcome, steps, np.arange(8000) % 4)
    assert blend.of(np.float32([[1, -1]] * 2), np.array([1, 72])) == pytest.approx([1, -1], abs=0.12)
    assert blend.scale(np.array([1, 72])) == pytest.approx([0.5, 2], rel=0.05)
