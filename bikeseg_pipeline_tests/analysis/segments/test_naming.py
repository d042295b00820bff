import numpy as np
import pytest

from bikeseg_pipeline.analysis.segments import frames
from bikeseg_pipeline.analysis.segments.naming import name_segments
from bikeseg_pipeline.analysis.segments.profiles import profile_stations
from bikeseg_pipeline.analysis.segments.roles import station_traits
from bikeseg_pipeline.analysis.segments.sentences import describe_template
from bikeseg_pipeline.analysis.station_signal import Signal

WEEK = np.arange(7) < 5


def curve(knots):
    return np.interp((np.arange(72) + 0.5) / 3, list(knots), list(knots.values()), period=24)


HOME, OFFICE = curve({7: 0.8, 9: 0.2, 18: 0.2, 21: 0.8}), curve({7: 0.1, 9: 0.7, 17: 0.7, 19: 0.1})


def traits_of(curves, signal="fill"):
    """Each station repeats its curve on every day of a week."""
    values = np.repeat(np.array(curves)[:, None], 7, axis=1)
    trips = np.full((len(curves), 7), 20.0) if signal == "flow" else None
    return station_traits(profile_stations(Signal(values, WEEK, trips)))


def names_of(*groups, signal="fill", earlier=None):
    labels = np.repeat(np.arange(1, len(groups) + 1), [len(group) for group in groups])
    names = name_segments(traits_of(np.vstack(groups), signal), labels, signal, earlier)
    return [name.text for name in names.values()]


def test_planted_types_get_their_names_roles_and_stock_levels(plant, segment):
    signal, truth = plant(types=6, stations=60)
    found = segment(signal)
    names = [
        "Residential",
        "Workplace",
        "Steady, mostly full",
        "Steady, mostly empty",
        "Leisure",
        "Night life",
    ]
    assert list(found.model.names.values()) == names
    own = frames.station_segments(found).groupby(truth).agg({"role": set, "stock_level": set})
    assert own.role.tolist() == [{name.split(",")[0].lower()} for name in names]
    assert own.stock_level[[2, 3]].tolist() == [{"high"}, {"low"}]


def test_traits_by_hand():
    home, empty = traits_of([HOME, curve({0: 0, 5.9: 0, 6.1: 0.1, 23.9: 0.1})]).itertuples()
    assert (home.swing, home.daytime_gain, home.morning_h) == pytest.approx((0.6, -0.6, 8.17), abs=0.01)
    assert home.mean_fill == pytest.approx(0.8 - 0.6 * 11.5 / 24, abs=0.001)
    assert (empty.hours_empty, empty.role, empty.stock_level) == (6, "steady", "low")


def test_opposite_stations_with_a_flat_mean_are_not_steady():
    assert names_of([HOME, 1 - HOME] * 3, [OFFICE] * 5)[0].startswith("Mixed use")


def test_a_name_needs_four_in_five():
    flat = curve({0: 0.5})
    assert names_of([HOME] * 8 + [flat] * 2, [OFFICE])[0] == "Residential"
    assert names_of([HOME] * 7 + [flat] * 3, [OFFICE])[0].startswith("Mixed use")


def test_a_station_that_always_has_bikes_is_not_often_empty():
    runs_out = curve({7: 0.6, 9: 0, 18: 0, 21: 0.6})
    assert names_of([runs_out], [runs_out + 0.02]) == [
        "Residential, often empty",
        "Residential, rarely empty",
    ]


def test_flow_is_named_by_what_it_adds_up_to():
    out, back = np.zeros((2, 72))
    out[21:27], back[51:57] = -0.1, 0.1
    names = names_of([out + back], [-out - back], [out], [back], [0 * out], signal="flow")
    assert names == ["Residential", "Workplace", "Loses bikes", "Collects bikes", "Balanced"]
    assert "loses bikes 07:00 to 09:00 (20 % of its daily trips)" in describe_template(
        {"working day": out + back}, "flow"
    )


def test_an_earlier_name_stays_only_while_it_is_true():
    earlier = {1: "Residential, half full", 2: "Workplace, mostly full"}
    assert names_of([HOME], [OFFICE], earlier=earlier) == ["Residential, half full", "Workplace"]


@pytest.mark.parametrize("signal", ["fill", "flow"])
@pytest.mark.parametrize("seed", [0, 1, 3, 4])
def test_names_are_distinct_short_and_true(signal, seed):
    random = np.random.default_rng(seed)
    centres = random.normal(0, 0.04, (10, 1, 72)).cumsum(axis=2) + random.uniform(-0.4, 0.4, (10, 1, 1))
    groups = centres[[*range(10), 0, 0]] + random.normal(0, 0.01, (12, 6, 72)).cumsum(axis=2)
    groups = (groups + 0.5).clip(0, 1) if signal == "fill" else groups / 20
    names = names_of(*groups, signal=signal)
    assert len(set(names)) == 12
    assert all(len(name.split()) <= 4 and "(" not in name for name in names)
    facts = {
        "Steady": np.ptp(groups, axis=2) < 0.15,
        "mostly full": groups.mean(axis=2) >= 0.7,
        "low stock": groups.mean(axis=2) <= 1 / 3,
        "Loses bikes": groups.sum(axis=2) < 0,
        "Collects bikes": groups.sum(axis=2) > 0,
    }
    shares = [
        fact[row].mean() for words, fact in facts.items() for row, name in enumerate(names) if words in name
    ]
    assert min(shares) >= 0.8


def test_the_sentence_gives_the_hours():
    assert describe_template({"working day": HOME, "day off": curve({0: 0.8})}, "fill") == (
        "on working days empties 07:00 to 09:00, refills 18:00 to 21:00 "
        "(between 20 % and 80 % full); on days off averages about 80 % full"
    )


@pytest.mark.parametrize("start", range(24))
def test_a_move_is_told_whole_at_any_hour(start):
    flow = np.zeros(72)
    flow[:9], flow[36:45] = -0.1, 0.1
    told = describe_template({"working day": np.roll(flow, 3 * start)}, "flow")
    assert f"loses bikes {start:02}:00 to {(start + 3) % 24:02}:00 (30 %" in told


def test_a_users_name_wins_and_no_two_segments_share_one(plant, segment):
    table = frames.segments(segment(plant(types=2)[0]), {1: "Workplace", 9: "Gone"})
    assert table.name.tolist() == ["Workplace", "Workplace #2"]
    assert table.generated_name.tolist() == ["Residential", "Workplace"]


def test_template_spread_and_most_typical_station(plant, segment):
    signal, truth = plant(types=2)
    signal.values[10] = signal.values[truth == 0].mean(axis=0)
    found = segment(signal)
    assert frames.segments(found, {}).typical_station_id[0] == "s10"
    first = frames.segment_templates(found).query("segment_id == 1")
    assert first.value[36] == pytest.approx(0.15, abs=0.04)
    assert ((first.low < first.value) & (first.value < first.high)).all()
