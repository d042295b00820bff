import numpy as np
import pandas as pd
import pytest

from bikeseg_pipeline.analysis import FunctionalBiclustering
from bikeseg_pipeline.analysis.biclustering.frames import WEATHER_MEANS, bicluster_frames
from bikeseg_pipeline.analysis.biclustering.naming import bicluster_type, stocks_of
from bikeseg_pipeline.analysis.biclustering.pattern_names import distinct_names, pattern_text
from bikeseg_pipeline.analysis.day_curves import day_curves
from bikeseg_pipeline.analysis.station_signal import NamedSignal, Signal, flow_signal

NO_WEATHER = pd.DataFrame(columns=["day", *WEATHER_MEANS.values()])


def curve(knots):
    return np.interp(np.arange(24), list(knots), list(knots.values()))


HOME = curve({7: 0.9, 9: 0.1, 17: 0.1, 20: 0.9})


def frames_of(signal, delta):
    stations, days = signal.values.shape[:2]
    named = NamedSignal(
        signal, np.arange(stations).astype(str), pd.date_range("2024-01-01", periods=days).values
    )
    curves = day_curves(signal)
    model = FunctionalBiclustering(delta).fit(curves)
    return curves, model.labels_, *bicluster_frames(named, curves, model, NO_WEATHER)


@pytest.mark.parametrize(
    ("knots", "working_day_share", "expected"),
    [
        ({7: 0.8, 9: 0.2, 17: 0.2, 20: 0.8}, 1, "residential"),
        ({7: 0.1, 9: 0.8, 17: 0.8, 20: 0.1}, 1, "working"),
        ({7: 0.1, 9: 0.8, 17: 0.8, 20: 0.1}, 0, "weekend or night life"),
        ({0: 0.8, 3: 0.1, 19: 0.2, 22: 0.8}, 1, "weekend or night life"),
        ({15: 0.85, 20: 0.2}, 1, "draining"),
        ({7: 0.85, 10: 0.2}, 1, "draining"),
        ({7: 0.1, 10: 0.7}, 0, "filling"),
        ({0: 0.95, 12: 0.8}, 0, "always full"),
        ({0: 0.02, 12: 0.2}, 1, "always empty"),
        ({0: 0.45, 12: 0.5}, 0, "steady"),
    ],
)
def test_one_curve_has_its_own_type(knots, working_day_share, expected):
    fill = curve(knots)[None]
    assert bicluster_type(fill, working_day_share, "fill") == expected
    if not expected.startswith("always"):
        flow = 6 * np.diff(fill, prepend=fill[0, 0])
        assert bicluster_type(stocks_of(flow, "flow"), working_day_share, "flow") == expected


def test_opposite_curves_are_not_steady_and_not_of_their_majority():
    def type_of(homes, offices):
        return bicluster_type(np.array([HOME] * homes + [1 - HOME] * offices), 1, "fill")

    assert [type_of(10, 10), type_of(13, 7), type_of(17, 3)] == ["mixed", "mixed", "residential"]


def test_stations_that_are_often_but_not_always_empty_are_low_on_bikes():
    refills = np.full((24, 24), 0.15) + 0.5 * np.array([np.roll(np.arange(24) < 4, h) for h in range(24)])
    assert bicluster_type(refills, 1, "fill") == "low on bikes"
    assert bicluster_type(0.83 - refills * 0.9, 1, "fill") == "well stocked"


def test_closed_hours_change_no_type():
    closed = np.where((np.arange(24) >= 2) & (np.arange(24) < 6), np.nan, HOME)
    assert bicluster_type(stocks_of(closed[None], "fill"), 1, "fill") == "residential"


@pytest.mark.parametrize("seed", range(3))
def test_types_and_patterns_are_true_of_wandering_stations(seed):
    random = np.random.default_rng(seed)
    steps = random.normal(size=(120, 10, 72)) * random.choice([0.003, 0.03], (120, 1, 1), p=[0.7, 0.3])
    fill = (random.random((120, 1, 1)) + steps.cumsum(axis=2)).clip(0, 1)
    curves, labels, biclusters, patterns = frames_of(Signal(fill, np.arange(10) < 7), 0.004)

    types = np.append("none", biclusters.type)[labels]
    assert np.mean(np.ptp(curves[types == "steady"], axis=1) > 0.3) <= 0.1
    assert (
        np.mean(curves[types == "draining"][:, -1] < curves[types == "draining"][:, :6].max(axis=1)) >= 0.75
    )
    assert len(patterns) <= 12 < len(biclusters)
    assert patterns.name.is_unique
    assert patterns.curves.is_monotonic_decreasing

    def explained(groups):
        means = pd.DataFrame(curves[labels > 0]).groupby(groups[labels > 0]).transform("mean")
        return means.var(ddof=0).sum()

    pattern_ids = np.append(0, biclusters.pattern_id)[labels]
    assert patterns.explained_share[0] == pytest.approx(explained(pattern_ids) / explained(labels), rel=1e-3)
    for pattern in patterns.itertuples():
        is_own = pattern_ids == pattern.pattern_id
        assert list(pattern.template) == pytest.approx(curves[is_own].mean(axis=0), abs=1e-5)
        assert (pattern.curves, pattern.stations) == (is_own.sum(), is_own.any(axis=1).sum())
        assert pattern.working_day_share == pytest.approx(is_own[:, :7].sum() / is_own.sum())


def test_a_busy_commuter_station_stands_out_among_many_quiet_ones():
    random = np.random.default_rng(0)
    departures, arrivals = random.poisson(2 / 72, (2, 60, 20, 72)).astype(float)
    for trips, peak in ((departures, slice(21, 27)), (arrivals, slice(51, 57))):
        trips[0] = random.poisson(100 / 72, (20, 72))
        trips[0, :, peak] += 7
    signal = flow_signal(arrivals - departures, (arrivals + departures).sum(axis=2), np.ones(20, bool))
    _, labels, biclusters, patterns = frames_of(signal, None)
    assert np.mean(np.append("none", biclusters.type)[labels[0]] == "residential") >= 0.9
    (home,) = patterns[patterns.pattern_type == "residential"].nlargest(1, "curves").template
    assert np.cumsum(home)[12] == pytest.approx(-42, abs=6)


def test_no_bicluster_gives_no_pattern():
    fill = np.random.default_rng(0).random((4, 2, 72))
    *_, biclusters, patterns = frames_of(Signal(fill, np.ones(2, bool)), 1e-9)
    assert biclusters.empty
    assert patterns.empty


def test_names_and_sentences():
    fills = [HOME, 0.2 + HOME / 2, curve({17: 0.8, 21: 0.3}), curve({0: 0.5}), curve({0: 0.5})]
    texts = [pattern_text(fill[None], fill, 0.9, "fill") for fill in fills]
    assert distinct_names(texts) == [
        "Residential, 90 to 10 % full",
        "Residential, 65 to 25 % full",
        "Evening drop",
        "Steady, no. 4",
        "Steady, no. 5",
    ]
    assert texts[0].description.startswith(
        "On average 90 % full at 00:00, then 10 % at 09:00, then 90 % at 23:00."
    )
    gained = 50 * (HOME - 0.9)
    flow = pattern_text(gained[None] / 10, gained, 1, "flow")
    assert flow.description.startswith("On average loses 40 bikes by 10:00, then gains 40 bikes by 24:00.")


@pytest.mark.parametrize(("fill", "name"), [(0.18, "Low on bikes"), (0.72, "Well stocked")])
def test_a_pattern_with_bikes_and_free_docks_is_called_neither_empty_nor_full(fill, name):
    stocks = np.full((30, 24), fill)
    text = pattern_text(stocks, stocks[0], 5 / 7, "fill")
    assert text.type.startswith("always") and text.name == name
