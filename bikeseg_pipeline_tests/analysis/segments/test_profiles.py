import numpy as np
import pytest

from bikeseg_pipeline.analysis.segments.comparison import compare_stations
from bikeseg_pipeline.analysis.segments.options import SegmentOptions
from bikeseg_pipeline.analysis.segments.profiles import profile_stations
from bikeseg_pipeline.analysis.station_signal import Signal, flow_signal
from bikeseg_pipeline.errors import NotEnoughData


def test_typical_days_keep_working_days_and_days_off_apart():
    is_working_day = np.array([True, False, True, True, False])
    week = np.random.default_rng(0).random((3, 2, 72))
    values = week[:, np.where(is_working_day, 0, 1)]
    values[0, 2, 10:30] = np.nan
    assert profile_stations(Signal(values, is_working_day)).typical_days == pytest.approx(week, abs=1e-6)


def test_a_still_day_counts_little_a_flapping_one_no_more_and_the_last_twice_the_first():
    values = np.tile(np.linspace(0, 1, 72), (2, 9, 1))
    values[:, 3] = 0.5
    values[:, 5] = np.arange(72) % 2
    weights = profile_stations(Signal(values, np.ones(9, dtype=bool))).day_weights
    assert weights[8] == pytest.approx(2 * weights[0])
    assert weights[3] < 0.02 * weights[2]
    assert weights[4] < weights[5] < weights[6]


def test_stations_are_left_out_with_their_reason(plant):
    signal, _ = plant()
    signal.values[0] = np.nan
    signal.values[1, 4:] = np.nan
    signal.values[2, ~signal.is_working_day] = np.nan
    signal.values[3, :3] = np.nan
    profiles = profile_stations(signal)
    assert profiles.left_out == {
        0: "no readings in this period",
        1: "known for 28 % of the time, and 50 % is needed",
        2: "only 0 % of its typical day off is known",
    }
    assert profiles.stations.tolist() == list(range(3, 48))


def test_closed_nights_and_outages_count_against_no_station(plant, segment):
    signal, _ = plant()
    signal.values[2:, :, :24] = np.nan
    signal.values[:, 7:11] = np.nan
    found = segment(signal, min_coverage=1)
    assert found.profiles.left_out == {}
    assert np.isnan(found.profiles.typical_days[:, :, :24]).all()
    assert np.isfinite(found.profiles.typical_days[:, :, 24:]).all()
    assert len(found.names) == 4


def test_a_scrap_of_a_day_off_is_no_typical_day(plant):
    signal, _ = plant(days=6)
    signal.values[:, 5, 2:] = np.nan
    assert [kind.name for kind in profile_stations(signal).kinds] == ["working day"]


def test_flow_is_scaled_by_traffic_and_unknown_outside_a_stations_life():
    net_flow = np.ones((4, 4, 72), dtype=np.float32)
    trips = np.array([[30, 30, np.nan, 30], [0, 10, 0, 20], [1, 0, 0, 1], [0, 0, 0, 0]])
    signal = flow_signal(net_flow, trips, np.ones(4, dtype=bool))
    assert signal.values[0, 0, 0] == pytest.approx(3 / 30)
    assert signal.values[1, :, 0] == pytest.approx([np.nan, 0.3, 0.3, 0.3], nan_ok=True)
    assert profile_stations(signal).left_out == {2: "under 1 trip a day", 3: "no trips in this period"}


def test_too_little_data_gives_a_reason(plant):
    with pytest.raises(NotEnoughData, match="1 of 1 have it"):
        profile_stations(plant(stations=1)[0])
    signal, _ = plant()
    signal.values[np.random.default_rng(0).random(signal.values.shape) < 0.85] = np.nan
    with pytest.raises(NotEnoughData, match=r"0 of 48 .* known for 1\d % of the time"):
        profile_stations(signal)
    signal.values[:] = np.nan
    with pytest.raises(NotEnoughData, match="no station's fill is known"):
        profile_stations(signal)


def test_distances_agree_with_tslearn(plant):
    from tslearn.metrics import cdist_dtw

    signal, _ = plant(stations=5, days=7)
    profiles = profile_stations(signal)
    working, off = (
        cdist_dtw(days, global_constraint="sakoe_chiba", sakoe_chiba_radius=3)
        for days in profiles.typical_days.swapaxes(0, 1)
    )
    banded = compare_stations(profiles, SegmentOptions(level_discount=0))
    assert banded.distances == pytest.approx(np.sqrt((5 * working**2 + 2 * off**2) / 7), rel=1e-4)
    thesis = compare_stations(profiles, SegmentOptions(compare="whole_series", warping="free"))
    assert thesis.distances == pytest.approx(cdist_dtw(signal.values.reshape(5, -1)), rel=1e-4)


def test_unusual_days_count_for_nothing(plant):
    signal, _ = plant()
    is_unusual = np.arange(14) == 2
    clean = profile_stations(signal, is_unusual=is_unusual).typical_days
    signal.values[:, 2] = np.arange(72) % 2
    assert profile_stations(signal, is_unusual=is_unusual).typical_days == pytest.approx(clean)
    with pytest.raises(NotEnoughData, match="every day of this period is unusual"):
        profile_stations(signal, is_unusual=np.ones(14, dtype=bool))
