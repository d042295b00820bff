from typing import get_args

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score, silhouette_score

from bikeseg_pipeline.analysis.segments import frames
from bikeseg_pipeline.analysis.segments.candidates import enough_segments
from bikeseg_pipeline.analysis.segments.comparison import Comparison
from bikeseg_pipeline.analysis.segments.options import Method, SegmentOptions
from bikeseg_pipeline.analysis.segments.scores import explained_variance, intrinsic_scores
from bikeseg_pipeline.analysis.station_signal import Signal
from bikeseg_pipeline.errors import BikesegError


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("types", [2, 3, 4, 5, 6])
def test_planted_types_are_recovered_and_counted(plant, segment, types, seed):
    signal, truth = plant(types, stations=60 + 30 * seed, seed=seed)
    found = segment(signal)
    assert adjusted_rand_score(truth, found.choice.labels) == 1
    assert found.choice.structure == "distinct"


@pytest.mark.parametrize("method", get_args(Method))
def test_every_method_finds_clear_types(plant, segment, method):
    signal, truth = plant(types=3, stations=24)
    found = segment(signal, method=method, max_k=4)
    assert adjusted_rand_score(truth, found.choice.labels) == 1


def test_the_thesis_recipe_is_a_setting(plant, segment):
    signal, truth = plant(types=3, stations=12, days=7)
    recipe = {"compare": "whole_series", "warping": "free", "method": "average", "choose_by": "silhouette"}
    found = segment(signal, **recipe, min_stations=1)
    assert found.comparison.series.shape == (12, 7 * 72)
    assert found.choice.candidates.silhouette.idxmax() == found.choice.candidates.is_chosen.idxmax()
    assert len(set(zip(truth, found.choice.labels, strict=True))) == 3


def test_the_table_holds_every_candidate_and_one_choice(plant, segment):
    found = segment(plant()[0], also_try=SegmentOptions().also_try, band_minutes=0)
    assert found.choice.candidates.method.nunique() == 7
    (chosen,) = found.choice.candidates[found.choice.candidates.is_chosen].itertuples()
    assert (chosen.method, chosen.segments, chosen.smallest_segment) == ("refined_ward", 4, 12)
    euclidean = calinski_harabasz_score(found.comparison.series, found.choice.labels)
    assert chosen.calinski_harabasz == pytest.approx(euclidean, rel=1e-4)


def test_k_can_be_fixed(plant, segment):
    signal, _ = plant()
    assert [len(segment(signal, k=k).names) for k in (1, 3, 11)] == [1, 3, 11]
    with pytest.raises(BikesegError, match="k is 49, but only 48"):
        segment(signal, k=49)
    with pytest.raises(BikesegError, match="DBSCAN finds 20 segments at no radius"):
        segment(signal, k=20, method="dbscan")


def test_an_odd_station_gets_no_segment_of_its_own(plant, segment):
    signal, truth = plant()
    signal.values[0] = np.arange(72) // 12 % 2
    found = segment(signal)
    assert len(found.names) == 4
    assert adjusted_rand_score(truth[1:], found.choice.labels[1:]) == 1
    outliers = segment(signal, method="dbscan", dbscan_eps=1.0)
    assert (outliers.names[0].text, np.flatnonzero(outliers.choice.labels == 0).tolist()) == ("Outliers", [0])


@pytest.mark.parametrize("seed", range(5))
def test_noise_is_told_that_it_has_no_structure(segment, seed):
    random = np.random.default_rng(seed)
    values = random.normal(0.5, 0.15, (80, 21, 1)) + random.normal(0, 0.02, (80, 21, 72)).cumsum(axis=2)
    found = segment(Signal(values, np.arange(21) % 7 < 5))
    assert (found.choice.structure, list(found.model.names.values())) == ("none", ["All stations"])
    assert segment(Signal(values, np.arange(21) % 7 < 5), k=3).choice.structure == "none"


@pytest.mark.parametrize("stations", [2, 3, 20])
def test_identical_constant_curves_make_one_segment(segment, stations):
    signal = Signal(np.full((stations, 7, 72), 0.4), np.arange(7) < 5)
    found = segment(signal, also_try=SegmentOptions().also_try)
    assert (found.choice.structure, len(found.names)) == ("none", 1)
    assert "averages about 40 % full" in frames.segments(found, {}).sentence[0]


def test_constant_curves_at_two_levels_make_two(segment):
    values = np.repeat([0.05, 0.95], 10)[:, None, None] * np.ones((7, 72))
    found = segment(Signal(values, np.arange(7) < 5), also_try=SegmentOptions().also_try)
    assert list(found.model.names.values()) == ["Steady, mostly empty", "Steady, mostly full"]


@pytest.mark.parametrize(
    ("days", "structure"),
    [([0], "untested"), ([4, 5], "untested"), ([0, 1], "distinct"), ([0, 3, 8], "distinct")],
)
def test_few_days_or_only_working_days(plant, segment, days, structure):
    signal, truth = plant(types=3)
    found = segment(Signal(signal.values[:, days], signal.is_working_day[days]))
    assert adjusted_rand_score(truth, found.choice.labels) == 1
    assert found.choice.structure == structure


def test_the_order_of_stations_does_not_matter(plant, segment):
    signal, _ = plant()
    order = np.random.default_rng(0).permutation(48)
    shuffled = segment(Signal(signal.values[order], signal.is_working_day), k=7)
    assert adjusted_rand_score(segment(signal, k=7).choice.labels[order], shuffled.choice.labels) == 1


def test_explained_variance_by_hand():
    rows = np.array([[0, np.nan], [2, np.nan], [10, np.nan], [12, np.nan]])
    assert explained_variance(rows, np.array([0, 0, 1, 1])) == pytest.approx(1 - (4 / 2) / (104 / 3))


def test_a_small_elbow_counts_only_between_segments_that_are_apart():
    scores = np.array([0.4, 0.55, 0.6, 0.612, 0.622, 0.624])
    assert enough_segments(scores, np.full(6, 0.6)) == 2
    assert enough_segments(scores, np.full(6, 0.4)) == 4


def test_the_silhouette_is_scikit_learns():
    points = np.random.default_rng(0).random((30, 4))
    points[1] = points[0]
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    labels = np.r_[5, 5, 7, np.arange(27) % 3 - 1]
    found = intrinsic_scores(Comparison(points, distances, 0), labels)[0]
    assert found == pytest.approx(silhouette_score(distances, labels, metric="precomputed"))
