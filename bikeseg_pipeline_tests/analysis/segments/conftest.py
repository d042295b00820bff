import numpy as np
import pytest

from bikeseg_pipeline.analysis.segments.model import segment_stations
from bikeseg_pipeline.analysis.segments.options import SegmentOptions
from bikeseg_pipeline.analysis.station_signal import NamedSignal, Signal

HOURS = np.arange(72) / 3
# Fill at some hours of a working day, and of a day off.
TYPES = [
    ({7: 0.85, 9: 0.15, 17: 0.15, 20: 0.85}, {0: 0.8}),
    ({7: 0.1, 9: 0.9, 17: 0.9, 19: 0.1}, {0: 0.15}),
    ({0: 0.88}, {0: 0.88}),
    ({0: 0.1}, {0: 0.1}),
    ({0: 0.45}, {9: 0.3, 12: 0.95, 17: 0.95, 19: 0.3}),
    ({0: 0.9, 3: 0.15, 19: 0.15, 22: 0.9}, {0: 0.9, 3: 0.15, 19: 0.15, 22: 0.9}),
]


@pytest.fixture
def plant():
    """Stations of the first few types, each with its own level, amplitude and lateness, and noise."""

    def make(types=4, stations=48, days=14, seed=0):
        random = np.random.default_rng(seed)
        truth = np.arange(stations) % types
        is_working_day = np.arange(days) % 7 < 5
        values = np.empty((stations, days, 72), dtype=np.float32)
        for station, kind in enumerate(truth):
            level, amplitude, lateness = random.normal([0, 1, 0], [0.04, 0.1, 0.25])
            for knots, is_of_kind in zip(TYPES[kind], (is_working_day, ~is_working_day), strict=True):
                curve = np.interp(HOURS - lateness, list(knots), list(knots.values()), period=24)
                values[station, is_of_kind] = level + curve.mean() + amplitude * (curve - curve.mean())
        values += random.normal(0, 0.08, (stations, days, 1)) + random.normal(0, 0.05, values.shape)
        return Signal(values.clip(0, 1), is_working_day), truth

    return make


def named(signal):
    """The stations are s00, s01 and so on, and the first day is a Monday."""
    stations, days = signal.values.shape[:2]
    ids = np.array([f"s{number:02}" for number in range(stations)], dtype=object)
    return NamedSignal(signal, ids, np.datetime64("2024-04-01") + np.arange(days))


@pytest.fixture
def segment():
    def run(signal, earlier=None, mode="update", is_unusual=None, **settings):
        options = SegmentOptions(**{"also_try": [], **settings})
        model = earlier and earlier.model
        return segment_stations(named(signal), options, is_unusual, model, mode if earlier else "fit")

    return run
