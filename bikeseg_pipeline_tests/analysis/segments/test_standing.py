import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from bikeseg_pipeline.analysis.segments import frames
from bikeseg_pipeline.analysis.segments.identity import is_placed_alike, lasting_ids
from bikeseg_pipeline.analysis.station_signal import Signal


def days(signal, start, end):
    return Signal(signal.values[:, start:end], signal.is_working_day[start:end])


def continuum(seed, length=70, stations=90):
    """Stations of every level and amplitude, so that any border between segments is arbitrary."""
    random = np.random.default_rng(seed)
    commute = np.interp(np.arange(72) / 3, [7, 9, 17, 19], [-1, 1, 1, -1], period=24)
    is_working_day = np.arange(length) % 7 < 5
    level, amplitude = random.uniform([0.3, -0.3], [0.7, 0.3], (stations, 2)).T[:, :, None, None]
    noise = random.normal(0, 0.1, (stations, length, 1)) + random.normal(
        0, 0.02, (stations, length, 72)
    ).cumsum(2)
    return Signal((level + amplitude * is_working_day[:, None] * commute + noise).clip(0, 1), is_working_day)


def test_a_network_that_does_not_change_holds_still(segment):
    moved, moved_by_fresh_fits = [], []
    for signal in map(continuum, range(4)):
        found = first = segment(days(signal, 0, 42))
        for start in (1, 7, 14):
            found = segment(days(signal, start, start + 42), found)
            assert not found.is_fresh
        fresh = segment(days(signal, 14, 56))
        moved += [*(found.choice.labels != first.choice.labels)]
        moved_by_fresh_fits += [*~is_placed_alike(first.choice.labels, fresh.choice.labels)]
    assert np.mean(moved) < min(0.1, np.mean(moved_by_fresh_fits) / 2)


def test_a_station_that_changes_joins_its_new_kind_within_three_weeks(plant, segment):
    signal, _ = plant(days=77)
    signal.values[0, 56:] = signal.values[1, 56:]
    first = segment(days(signal, 0, 56))
    found = segment(days(signal, 21, 77), first)
    assert np.flatnonzero(found.choice.labels != first.choice.labels).tolist() == [0]
    assert found.choice.labels[0] == found.choice.labels[1]
    changed = frames.station_segments(found).dropna(subset="changed_around")
    assert (changed.station_id.tolist(), changed.role.tolist()) == (["s00"], ["workplace"])
    assert changed.changed_around[0] == found.named.days[35]


def test_a_few_odd_days_move_no_station(plant, segment):
    signal, _ = plant(days=33)
    signal.values[0, 28:] = signal.values[1, 28:]
    first = segment(days(signal, 0, 28))
    assert segment(signal, first).model.segment_of == first.model.segment_of


def test_a_newcomer_joins_the_nearest_and_a_new_kind_has_the_segments_redrawn(plant, segment):
    signal, truth = plant(types=4)

    def without(stations):
        return Signal(np.where(stations[:, None, None], np.nan, signal.values), signal.is_working_day)

    joined = segment(signal, segment(without(np.arange(48) == 0)))
    assert (joined.is_fresh, adjusted_rand_score(truth, joined.choice.labels)) == (False, 1)
    three = segment(without(truth == 0))
    four = segment(signal, three)
    assert four.is_fresh
    assert four.model.segment_of == {**three.model.segment_of, **{f"s{n:02}": 4 for n in range(0, 48, 4)}}


def test_a_segment_that_dwindles_is_dissolved_and_its_id_is_not_given_again(plant, segment):
    signal, truth = plant(types=3)
    first = segment(signal)
    fewer = Signal(signal.values.copy(), signal.is_working_day)
    fewer.values[np.flatnonzero(truth == 2)[1:]] = np.nan
    dwindled = segment(fewer, first)
    assert list(dwindled.names) == [1, 2]
    assert list(segment(signal, dwindled).names) == [1, 2, 4]


def test_segments_end_when_the_structure_does(plant, segment):
    signal, _ = plant()
    noise = Signal(np.random.default_rng(0).random(signal.values.shape), signal.is_working_day)
    assert list(segment(noise, segment(signal)).model.names.values()) == ["All stations"]


@pytest.mark.parametrize("settings", [{}, {"k": 3}, {"method": "dbscan"}, {"choose_by": "silhouette"}])
def test_keeping_a_model_on_its_own_data_changes_nothing(segment, settings):
    signal = continuum(0, length=21, stations=40)
    first = segment(days(signal, 0, 14), **settings)
    for found in (first, segment(signal, first, **settings)):
        kept = segment(found.named.signal, found, "keep", **settings)
        assert kept.model == found.model


def test_a_station_of_two_minds_has_a_low_confidence(plant, segment):
    signal, _ = plant(types=2)
    signal.values[0, ::2] = signal.values[1, ::2]
    confidence = segment(signal).confidence
    assert 0.3 < confidence[0] < 0.85
    assert (confidence[1:] > 0.95).all()


def test_confidence_foretells_what_other_weeks_find(segment):
    confidence, alike = [], []
    for seed in range(3):
        signal = continuum(seed, length=56)
        one, other = segment(days(signal, 0, 28)), segment(days(signal, 28, 56))
        confidence += [*one.confidence]
        alike += [*is_placed_alike(one.choice.labels, other.choice.labels)]
    confidence, alike = np.array(confidence), np.array(alike)
    assert confidence.mean() == pytest.approx(alike.mean(), abs=0.15)
    assert alike[confidence > 0.7].mean() > alike[confidence < 0.5].mean() + 0.15


def test_ids_follow_the_stations_and_are_never_given_twice():
    earlier = {
        3: ("Residential (late)", set("abcd")),
        5: ("Workplace", set("efgh")),
        6: ("Steady", set("ijkl")),
    }
    assert lasting_ids(dict(enumerate(reversed(earlier.values()))), earlier, 9) == {0: 6, 1: 5, 2: 3}
    now = [("Leisure", set("dimn")), ("Leisure", set("efghuvwxyz")), ("Residential, busy", set("abjk"))]
    assert list(lasting_ids(dict(enumerate(now)), earlier, 9).values()) == [10, 5, 3]
    assert list(lasting_ids(dict(enumerate(now)), {}).values()) == [1, 2, 3]
