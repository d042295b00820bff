from typing import get_args

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score

from bikeseg_pipeline.analysis.segments.candidates import enough_segments
from bikeseg_pipeline.analysis.segments.options import Method, SegmentOptions
from bikeseg_pipeline.analysis.segments.scores import carry_over
from bikeseg_pipeline.analysis.station_signal import Signal
from bikeseg_pipeline.errors import NotEnoughData


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("types", [2, 3, 4, 5, 6])
def test_planted_types_are_recovered_and_counted(plant, segment, types, seed):
    signal, truth = plant(types, stations=60 + 30 * seed, seed=seed)
    found = segment(signal)
    assert adjusted_rand_score(truth, found.labels) == 1
    assert found.structure == "distinct"


@pytest.mark.parametrize("method", get_args(Method))
def test_every_method_finds_clear_types(plant, segment, method):
    signal, truth = plant(types=3, stations=24)
    found = segment(signal, method=method, max_k=4)
    assert adjusted_rand_score(truth, found.labels) == 1


def test_the_thesis_recipe_is_a_setting(plant, segment):
    signal, truth = plant(types=3, stations=12, days=7)
    recipe = {"compare": "whole_series", "warping": "free", "method": "average", "choose_by": "silhouette"}
    found = segment(signal, **recipe, min_stations=1)
    assert found.comparison.series.shape == (12, 7 * 72)
    assert found.candidates.silhouette.idxmax() == found.candidates.is_chosen.idxmax()
    assert len(set(zip(truth, found.labels, strict=True))) == 3


def test_the_table_holds_every_candidate_and_one_choice(plant, segment):
    found = segment(plant()[0], also_try=SegmentOptions().also_try, band_minutes=0)
    assert found.candidates.method.nunique() == 7
    (chosen,) = found.candidates[found.candidates.is_chosen].itertuples()
    assert (chosen.method, chosen.segments, chosen.smallest_segment) == ("refined_ward", 4, 12)
    euclidean = calinski_harabasz_score(found.comparison.series, found.labels)
    assert chosen.calinski_harabasz == pytest.approx(euclidean, rel=1e-4)


def test_k_can_be_fixed(plant, segment):
    signal, _ = plant()
    assert [len(segment(signal, k=k).segments) for k in (1, 3, 11)] == [1, 3, 11]
    with pytest.raises(NotEnoughData, match="k is 49, but only 48"):
        segment(signal, k=49)
    with pytest.raises(NotEnoughData, match="DBSCAN finds 20 segments at no radius"):
        segment(signal, k=20, method="dbscan")


def test_an_odd_station_gets_no_segment_of_its_own(plant, segment):
    signal, truth = plant()
    signal.values[0] = np.arange(72) // 12 % 2
    found = segment(signal)
    assert len(found.segments) == 4
    assert adjusted_rand_score(truth[1:], found.labels[1:]) == 1
    outliers = segment(signal, method="dbscan", dbscan_eps=1.0).segments[-1]
    assert (outliers.wording.name, outliers.members.tolist()) == ("Outliers", [0])


@pytest.mark.parametrize("seed", range(5))
def test_noise_is_told_that_it_has_no_structure(segment, seed):
    random = np.random.default_rng(seed)
    values = random.normal(0.5, 0.15, (80, 21, 1)) + random.normal(0, 0.02, (80, 21, 72)).cumsum(axis=2)
    found = segment(Signal(values, np.arange(21) % 7 < 5))
    assert (found.structure, [each.wording.name for each in found.segments]) == ("none", ["All stations"])
    assert segment(Signal(values, np.arange(21) % 7 < 5), k=3).structure == "none"


@pytest.mark.parametrize("stations", [2, 3, 20])
def test_identical_constant_curves_make_one_segment(segment, stations):
    signal = Signal(np.full((stations, 7, 72), 0.4), np.arange(7) < 5)
    found = segment(signal, also_try=SegmentOptions().also_try)
    assert (found.structure, len(found.segments)) == ("none", 1)
    assert "stays about 40 % full" in found.segments[0].wording.sentence


def test_constant_curves_at_two_levels_make_two(segment):
    values = np.repeat([0.05, 0.95], 10)[:, None, None] * np.ones((7, 72))
    found = segment(Signal(values, np.arange(7) < 5), also_try=SegmentOptions().also_try)
    assert [each.wording.name for each in found.segments] == ["Mostly empty", "Mostly full"]


@pytest.mark.parametrize(
    ("days", "structure"),
    [([0], "untested"), ([4, 5], "untested"), ([0, 1], "distinct"), ([0, 3, 8], "distinct")],
)
def test_few_days_or_only_working_days(plant, segment, days, structure):
    signal, truth = plant(types=3)
    found = segment(Signal(signal.values[:, days], signal.is_working_day[days]))
    assert adjusted_rand_score(truth, found.labels) == 1
    assert found.structure == structure


def test_the_order_of_stations_does_not_matter(plant, segment):
    signal, _ = plant()
    order = np.random.default_rng(0).permutation(48)
    shuffled = segment(Signal(signal.values[order], signal.is_working_day), k=7)
    assert adjusted_rand_score(segment(signal, k=7).labels[order], shuffled.labels) == 1


def test_carry_over_by_hand():
    rows = np.array([[0, np.nan], [2, np.nan], [10, np.nan], [12, np.nan]])
    assert carry_over(rows, np.array([0, 0, 1, 1])) == pytest.approx(1 - (4 / 2) / (104 / 3))


def test_a_small_elbow_counts_only_between_segments_that_are_apart():
    carry_overs = np.array([0.4, 0.55, 0.6, 0.612, 0.622, 0.624])
    assert enough_segments(carry_overs, np.full(6, 0.6)) == 2
    assert enough_segments(carry_overs, np.full(6, 0.2)) == 4
