import doctest
import json

import numpy as np
import pytest
from sklearn.base import clone

from bikeseg_pipeline.analysis import FunctionalBiclustering
from bikeseg_pipeline.analysis.biclustering import estimator, largest_first
from bikeseg_pipeline.errors import NotEnoughData

both_searches = pytest.mark.parametrize("search", ["largest_first", "paper"])


@pytest.fixture(scope="module")
def velov(real_data):
    return np.load(real_data / "reference/velov-curves.npz")["curves"]


def planted(stations=60, days=14, noise=0.03):
    """Three kinds of station, each with one curve for working days and one for weekends."""
    random = np.random.default_rng(0)
    truth = 2 * (np.arange(stations) % 3)[:, None] + (np.arange(days) % 7 >= 5)
    return random.random((6, 24))[truth] + random.normal(0, noise, (stations, days, 24)), truth


def count_to_cover(model, share):
    sizes = np.bincount(model.labels_.ravel())[1:]
    assert sizes.sum() >= share * model.labels_.size
    return np.searchsorted(sizes.cumsum(), share * model.labels_.size) + 1


def assert_keeps_the_rules(model, curves):
    is_known = ~np.isnan(curves).any(axis=2)
    assert (model.rows_.T.astype(int) @ model.columns_ <= 1).all()
    labels, sizes = np.zeros(is_known.shape, int), []
    for index, (rows, columns) in enumerate(zip(*model.biclusters_, strict=True)):
        is_member = np.outer(rows, columns) & is_known
        labels[is_member] = index + 1
        members = curves[is_member]
        sizes.append(len(members))
        assert len(members) >= 2
        assert members.var(axis=0).mean() <= model.delta_
        assert model.h_scores_[index] == pytest.approx(members.var(axis=0).mean())
        np.testing.assert_allclose(model.templates_[index], members.mean(axis=0))
    np.testing.assert_array_equal(model.labels_, labels)
    assert sizes == sorted(sizes, reverse=True)


def test_the_documented_example_holds():
    assert doctest.testmod(estimator) == (0, 2)


@both_searches
@pytest.mark.parametrize("seed", range(40))
def test_any_input_keeps_the_rules(search, seed):
    random = np.random.default_rng(seed)
    shape = (random.choice([1, 2, 9, 130]), random.choice([2, 3, 7, 15]), random.choice([1, 5, 24]))
    curves = (random.random((*shape[:2], 1)) + 0.3 * random.random(shape)).round(random.choice([0, 1, 9]))
    is_unknown = random.random(shape[:2]) < random.choice([0, 0.1, 0.85])
    is_unknown[0, :2] = False
    curves[is_unknown] = np.nan
    model = FunctionalBiclustering(random.choice([0.002, 0.025, 0.25, None]), search).fit(curves)
    assert_keeps_the_rules(model, curves)


@pytest.mark.parametrize("delta", [0.005, 0.015, None])
@pytest.mark.parametrize(("stations", "days"), [(60, 14), (300, 140)])
def test_largest_first_recovers_planted_blocks(stations, days, delta):
    curves, truth = planted(stations, days)
    labels = FunctionalBiclustering(delta).fit(curves).labels_
    assert len(set(zip(truth.ravel(), labels.ravel(), strict=True))) == 6
    assert set(labels.ravel()) == {1, 2, 3, 4, 5, 6}


@both_searches
def test_a_block_is_found_in_noise_across_its_unknown_curves(search):
    curves = np.random.default_rng(0).random((150, 10, 24))
    curves[20:60, 2:8] = 0.5 + 0.05 * curves[20:60, 2:8]
    curves[25, 3] = curves[40, 2:5] = curves[70] = np.nan
    model = FunctionalBiclustering(0.001, search).fit(curves)
    assert [list(indices) for indices in model.get_indices(0)] == [list(range(20, 60)), list(range(2, 8))]
    assert_keeps_the_rules(model, curves)


@both_searches
def test_station_order_and_a_large_offset_change_nothing(search):
    curves, _ = planted(noise=0.15)
    order = np.random.default_rng(1).permutation(len(curves))
    model = FunctionalBiclustering(0.02, search)
    labels = clone(model).fit(curves).labels_
    np.testing.assert_array_equal(model.fit(curves[order]).labels_, labels[order])
    assert_keeps_the_rules(model.fit(curves + 1e7), curves + 1e7)
    assert (model.labels_ > 0).mean() == pytest.approx((labels > 0).mean(), abs=0.05)


@both_searches
@pytest.mark.parametrize("delta", [0.025, None])
@pytest.mark.parametrize("shape", [(1, 2, 24), (2, 1, 24), (120, 30, 24)])
def test_constant_curves_are_one_bicluster(search, delta, shape):
    assert (FunctionalBiclustering(delta, search).fit(np.full(shape, 0.3)).labels_ == 1).all()


@both_searches
def test_curves_with_nothing_in_common_give_no_bicluster(search):
    model = FunctionalBiclustering(0.001, search).fit(np.eye(12).reshape(4, 3, 12))
    assert (model.rows_.shape, model.columns_.shape, model.templates_.shape) == ((0, 4), (0, 3), (0, 12))
    assert not model.labels_.any()


def test_a_nightly_closure_counts_against_no_curve():
    curves, _ = planted()
    expected = FunctionalBiclustering(0.005).fit(curves[:, :, 5:])
    curves[1:, :, :5] = np.nan
    model = FunctionalBiclustering(0.005).fit(curves)
    np.testing.assert_array_equal(model.labels_, expected.labels_)
    np.testing.assert_allclose(model.h_scores_, expected.h_scores_)
    assert np.isnan(model.templates_[:, :5]).all()


@pytest.mark.parametrize("curves", [np.ones((1, 1, 4)), np.full((5, 3, 4), np.nan), np.ones((0, 7, 4))])
def test_too_few_curves_give_a_reason(curves):
    with pytest.raises(NotEnoughData, match="at least 2 complete day curves"):
        FunctionalBiclustering().fit(curves)


@pytest.mark.parametrize(
    ("settings", "curves", "reason"),
    [
        ({"delta": 0}, np.ones((2, 2, 2)), "delta"),
        ({"delta": np.nan}, np.ones((2, 2, 2)), "delta"),
        ({"search": "best"}, np.ones((2, 2, 2)), "search must be one of"),
        ({}, np.ones((2, 2)), "shape"),
        ({}, [[[1, 2], [1]]], "regular"),
        ({}, np.full((2, 2, 2), np.inf), "infinite"),
    ],
)
def test_bad_input_is_named(settings, curves, reason):
    with pytest.raises(ValueError, match=reason):
        FunctionalBiclustering(**settings).fit(curves)


@pytest.mark.parametrize("delta", ["0.015", "0.025", "0.04"])
def test_the_paper_search_finds_the_first_bicluster_of_funcc(real_data, velov, delta):
    expected = json.loads((real_data / "reference/funcc-first-bicluster.json").read_text())[delta]
    model = FunctionalBiclustering(float(delta), "paper").fit(velov)
    index = model.labels_[expected["rows"][0], expected["columns"][0]] - 1
    assert [list(indices) for indices in model.get_indices(index)] == [expected["rows"], expected["columns"]]
    assert model.h_scores_[index] == pytest.approx(expected["h_score"], abs=1e-8)


def test_the_paper_search_begins_with_the_hundred_biclusters_of_funcc(real_data, velov):
    expected = np.load(real_data / "reference/velov-curves.npz")["funcc_labels"]
    labels = FunctionalBiclustering(search="paper").fit(velov).labels_
    ours = {(labels == number).tobytes() for number in range(1, labels.max() + 1)}
    assert [number for number in range(1, 101) if (expected == number).tobytes() not in ours] == []


def test_largest_first_is_far_more_compact_on_lyon(velov):
    paper, default = FunctionalBiclustering(search="paper").fit(velov), FunctionalBiclustering().fit(velov)
    assert 65 <= count_to_cover(paper, 0.75) <= 94
    assert count_to_cover(default, 0.75) <= 25
    assert_keeps_the_rules(default, velov)


@pytest.mark.parametrize("seed", range(3))
def test_the_count_on_lyon_owes_nothing_to_the_order_of_the_days(velov, seed):
    shuffled = velov[:, np.random.default_rng(seed).permutation(7)]
    assert count_to_cover(FunctionalBiclustering().fit(shuffled), 0.75) <= 25


@pytest.mark.parametrize("seed", range(5))
def test_the_exchange_of_stations_keeps_the_rules_and_covers_more(seed, monkeypatch):
    random = np.random.default_rng(seed)
    curves = random.normal(size=(150, 1, 3)) + random.normal(size=(150, 6, 3))
    curves[random.random((150, 6)) < 0.05] = np.nan
    model = FunctionalBiclustering(0.3).fit(curves)
    assert_keeps_the_rules(model, curves)
    monkeypatch.setattr(largest_first, "EXCHANGE_AT", -1)
    greedy = FunctionalBiclustering(0.3).fit(curves)
    assert np.isin(model.labels_, range(1, 33)).sum() > np.isin(greedy.labels_, range(1, 33)).sum()
