import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from bikeseg_pipeline.analysis.period_changes import Days, network_changes, station_changes

DAYTIME = ((np.arange(24) >= 9) & (np.arange(24) < 18)) - 0.375
IS_WORKING_DAY = np.arange(14) % 7 < 5


def fortnights(seed, memory):
    """200 stations with roles of their own, whose levels drift: each day keeps `memory` of the last."""
    random = np.random.default_rng(seed)
    drift = lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(0, 0.15, (200, 60, 1)), axis=1)[
        :, -28:
    ]
    roles = random.uniform(-0.5, 0.5, (200, 1, 1)) * np.tile(IS_WORKING_DAY, 2)[:, None] * DAYTIME
    fill = 0.5 + roles + drift + random.normal(0, 0.1, (200, 28, 24))
    return Days(fill[:, :14], IS_WORKING_DAY), Days(fill[:, 14:], IS_WORKING_DAY)


@pytest.mark.parametrize("memory", [0, 0.5, 0.9])
@pytest.mark.parametrize("seed", range(3))
def test_drift_flags_few_stations_and_a_new_role_is_found(seed, memory):
    before, after = fortnights(seed, memory)
    after.values[:5, IS_WORKING_DAY] += 0.5 * DAYTIME
    found = station_changes(before, after, "fill")
    assert (found.status[:5] == "changed").all()
    assert (found.status[5:] == "changed").mean() < 0.05


def test_the_usual_change_is_what_chance_gives():
    random = np.random.default_rng(0)
    before, after = (Days(random.normal(0.5, 0.3, (300, 14, 24)), IS_WORKING_DAY) for _ in range(2))
    found = station_changes(before, after, "fill")
    expected = 0.3 * np.sqrt(23 / 24 * (5 / 7 * 2 / 10 + 2 / 7 * 2 / 4))
    assert found[found.aspect == "shape"][["change", "usual_change"]].mean().tolist() == pytest.approx(
        [expected] * 2, rel=0.08
    )


def test_each_station_gets_its_status_and_a_true_sentence():
    before, after = np.full((2, 6, 14, 24), 0.4)
    after[0, ~IS_WORKING_DAY, 20:23] = 1
    before[1] = after[2] = before[3] = after[3] = after[4, 2:] = np.nan
    found = station_changes(Days(before, IS_WORKING_DAY), Days(after, IS_WORKING_DAY), "fill")
    assert found.status.tolist() == ["changed", "new", "gone", "absent", "too little data", "unchanged"]
    assert found.description.dropna().tolist() == ["from 40 % to 100 % full on days off, 20:00 to 23:00"]


def test_a_busier_season_changes_no_station_but_one_that_outgrows_it_is_found():
    random = np.random.default_rng(0)
    rates = random.uniform(0.1, 4, (80, 1, 48))
    rates[0] = 2
    later = 2 * rates
    later[0, :, 7:10] = 30
    periods = [
        Days(random.poisson(own, (80, 14, 48)).astype(float), IS_WORKING_DAY) for own in (rates, later)
    ]
    found = station_changes(*periods, "flow")
    assert found.index[found.status == "changed"].tolist() == [0]
    old, new = (days.values[0, IS_WORKING_DAY, 7:10].sum() / 10 for days in periods)
    assert found.description[0] == f"from {old:.1f} to {new:.1f} departures on working days, 07:00 to 10:00"


def test_the_network_changes_by_its_fleet_and_not_by_its_holidays():
    random = np.random.default_rng(0)

    def days(fleet, is_working_day):
        trips = np.where(is_working_day, 3000, 1000) + random.normal(0, 100, 14)
        fleets = random.normal(fleet, 30, 14)
        return pd.DataFrame({"is_working_day": is_working_day, "fleet": fleets, "trips": trips, "none": None})

    before, after = days(900, IS_WORKING_DAY), days(1200, IS_WORKING_DAY & (np.arange(14) < 7))
    found = network_changes(before, after).set_index("measure")
    assert found.is_clear.to_dict() == {"fleet": True, "trips": False}
    assert found.change_share["trips"] == pytest.approx(after.trips.mean() / before.trips.mean() - 1)
