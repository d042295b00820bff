from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score

from bikeseg_pipeline.analysis.riders import clustering
from bikeseg_pipeline.analysis.riders.month import segment_month
from bikeseg_pipeline.analysis.riders.options import RiderOptions
from bikeseg_pipeline.errors import NotEnoughData

COMBINATIONS = [
    {"pipeline": pipeline, "algorithm": algorithm}
    for pipeline, algorithm in product(["hierarchical", "flat"], ["lda", "kmeans"])
]
every_combination = pytest.mark.parametrize("method", COMBINATIONS, ids=lambda m: "-".join(m.values()))


def weekdays(*hours):
    return [24 * day + hour for day in range(5) for hour in hours]


EARLY, LATE, NIGHT = weekdays(6, 16), weekdays(9, 19), weekdays(22, 23, 0)
WEEKEND = [24 * day + hour for day in (5, 6) for hour in range(11, 17)]


def segment(counts, known=None, **options):
    return segment_month(counts, 28, RiderOptions(**options), known)


@every_combination
def test_the_demos_riders_are_recovered(demo_month, method):
    counts, truth = demo_month
    month = segment_month(counts, 14, RiderOptions(**method))
    assert adjusted_rand_score(truth[month.rows], month.segment_ids) > 0.9
    names = month.segments.set_index("segment_id")["name"][month.segment_ids]
    named = pd.crosstab(truth[month.rows], names.to_numpy()).idxmax(axis=1)
    for kind in ["early commuter", "late commuter", "night rider", "weekend rider"]:
        assert named[kind] == kind.capitalize()


@every_combination
def test_the_weight_switches_between_time_and_place(riders_with, method):
    counts = riders_with(*((40, hours, [zone], "pass") for hours in (EARLY, LATE) for zone in "ab"))
    by_time, by_place = np.repeat([0, 0, 1, 1], 40), np.repeat([0, 1, 0, 1], 40)
    assert adjusted_rand_score(by_time, segment(counts, time_weight=100, **method).segment_ids) == 1
    assert adjusted_rand_score(by_place, segment(counts, time_weight=0, **method).segment_ids) == 1


def test_only_time_tells_the_demos_commuters_apart(demo_month):
    counts, truth = demo_month
    for weight, low, high in [(100, 0.95, 1), (0, -0.05, 0.05)]:
        month = segment(counts, time_weight=weight)
        kinds = truth[month.rows]
        is_commuter = np.isin(kinds, ["early commuter", "late commuter"])
        assert low <= adjusted_rand_score(kinds[is_commuter], month.segment_ids[is_commuter]) <= high


def test_calinski_harabasz_is_scikit_learns():
    random = np.random.default_rng(0)
    points, labels = random.poisson(0.4, (200, 12)).astype(float), random.choice([0, 2, 5], 200)
    score = clustering.calinski_harabasz(csr_array(points), labels)
    assert score == pytest.approx(calinski_harabasz_score(points, labels))


def test_every_k_is_kept_and_the_best_is_chosen(riders_with):
    counts = riders_with(*((40, hours, ["a", "b"], "pass") for hours in (EARLY, LATE, NIGHT)))
    candidates = segment(counts, pipeline="flat", max_segments=5).candidates
    assert candidates["k"].tolist() == [2, 3, 4, 5]
    assert candidates.query("is_chosen")["k"].tolist() == [3]
    assert candidates["calinski_harabasz"].idxmax() == candidates["is_chosen"].idxmax()


def test_a_uniform_group_is_left_whole(riders_with):
    zones = ["a", "b"]
    counts = riders_with((60, EARLY, zones, "pass"), (60, LATE, zones, "pass"), (60, WEEKEND, zones, "day"))
    assert adjusted_rand_score(np.repeat([0, 1, 2], 60), segment(counts).segment_ids) == 1


def test_frequent_riders_can_be_kept_apart(demo_month):
    month = segment(demo_month[0], frequent_trips=15, pipeline="flat", max_segments=3)
    is_frequent = pd.Series(demo_month[0].trips[month.rows] > 15)
    assert set(is_frequent.groupby(month.segment_ids).mean()) == {0, 1}


def test_a_sample_fits_and_everyone_is_assigned(demo_month, monkeypatch):
    counts, truth = demo_month
    whole = segment(counts, sample_riders=500)
    monkeypatch.setattr("bikeseg_pipeline.analysis.riders.counts.CHUNK_RIDERS", 100)
    assert segment(counts, sample_riders=500).segment_ids.tolist() == whole.segment_ids.tolist()
    assert len(whole.rows) == (counts.trips >= 5).sum() > 500
    assert adjusted_rand_score(truth[whole.rows], whole.segment_ids) > 0.9


def test_a_rider_of_two_habits_is_a_mixture(riders_with):
    counts = riders_with(
        (80, EARLY, ["a"], "p"), (80, NIGHT, ["a"], "p"), (1, EARLY + NIGHT, ["a"], "p"), trips=60
    )
    month = segment(counts, pipeline="flat", max_segments=2)
    mixtures = month.mixtures.toarray()
    np.testing.assert_allclose(mixtures.sum(axis=1), 1)
    assert mixtures.argmax(axis=1).tolist() == month.segment_ids.tolist()
    assert mixtures[-1].max() < 0.75 < 0.95 < mixtures[:-1].max(axis=1).min()


@every_combination
def test_a_handful_of_odd_riders_shows_nowhere(riders_with, method):
    counts = riders_with((50, EARLY, ["a"], "pass"), (50, LATE, ["b"], "pass"), (9, [3], ["clinic"], "staff"))
    month = segment(counts, **method)
    assert month.segments["riders"].sum() == 109
    for frame in (month.segments, month.hours, month.zones, month.tickets):
        assert frame["riders"].min() >= 10
        assert not any(word in frame.to_csv() for word in ("clinic", "staff", "03:00"))
    assert 3 not in set(month.hours["hour"])


def test_profiles_match_a_plain_count(riders_with):
    counts = riders_with((30, EARLY, ["a", "b"], "pass"), (30, WEEKEND, ["b"], "day"))
    month = segment(counts)
    for cell in month.hours.itertuples():
        trips = counts.hours.toarray()[month.segment_ids == cell.segment_id]
        column = trips[:, 24 * (cell.weekday - 1) + cell.hour]
        assert cell.trips == column.sum()
        assert pd.isna(cell.riders) == (0 < (column == 0).sum() < 10)
        assert pd.isna(cell.riders) or cell.riders == (column > 0).sum()
        assert cell.share == pytest.approx(column.sum() / trips.sum())
    assert len(month.hours) == len(EARLY) + len(WEEKEND)
    assert set(month.segments["ticket_mix"]) == {"pass (100%)", "day (100%)"}
    assert month.segments["trips_per_rider"].tolist() == [20, 20]


def test_segments_of_one_kind_are_named_by_what_differs(riders_with):
    month = segment(riders_with((30, EARLY, ["a"], "p"), (30, EARLY, ["b"], "p")), time_weight=0)
    assert set(month.segments["name"]) == {"Early commuter, from zone a", "Early commuter, from zone b"}


def test_ids_follow_habits_and_a_new_habit_gets_a_new_id(riders_with):
    def habits(**sizes):
        hours = {"early": EARLY, "late": LATE, "night": NIGHT, "weekend": WEEKEND}
        return riders_with(*((size, hours[name], ["a", "b"], "p") for name, size in sizes.items()))

    first = segment(habits(early=50, late=45, night=40), pipeline="flat")
    second = segment(habits(weekend=50, late=45, early=40), first.signatures, pipeline="flat")
    assert first.segment_ids[[0, 50, 95]].tolist() == [1, 2, 3]
    assert second.segment_ids[[0, 50, 95]].tolist() == [4, 2, 1]


def test_too_few_riders(riders_with):
    with pytest.raises(NotEnoughData, match="fewer than 20 riders"):
        segment(riders_with((19, EARLY, ["a"], "p")))


@every_combination
def test_identical_riders_are_one_segment(riders_with, method):
    assert segment(riders_with((25, [8], ["a"], "p")), **method).segments["riders"].tolist() == [25]


@pytest.mark.parametrize("seed", range(12))
def test_any_riders_give_large_distinct_segments(counts_of, seed):
    random = np.random.default_rng(seed)
    rider = np.repeat(np.arange(riders := random.integers(20, 120)), random.geometric(0.2, riders))
    hour, zone, ticket = (random.integers(random.integers(1, n), size=len(rider)) for n in (168, 40, 5))
    counts = counts_of(rider, hour, zone.astype(str), ticket.astype(str) if seed % 3 else None)
    month = segment(counts, min_trips=1, time_weight=random.choice([0, 30, 100]), **COMBINATIONS[seed % 4])
    assert month.segments["name"].is_unique
    assert month.segments["riders"].min() >= 10
    assert month.segments["riders"].tolist() == np.bincount(month.segment_ids)[1:].tolist()
