"""Biclusters and their patterns, from files to tables."""

import numpy as np
import pandas as pd
import pytest


def test_biclusters_agree_with_their_cells_and_curves(demo):
    cells = demo.query(
        "FROM bicluster_cells FULL JOIN day_curves USING (station_id, day) JOIN analysis_days USING (day)"
    )
    for bicluster in demo.query("FROM biclusters").itertuples():
        own = cells[cells.bicluster_id == bicluster.bicluster_id]
        curves = np.stack(own.curve)
        assert (len(own), own.station_id.nunique(), own.day.nunique()) == (
            bicluster.curves,
            bicluster.stations,
            bicluster.days,
        )
        assert curves.mean(axis=0) == pytest.approx(np.asarray(bicluster.template), abs=1e-5)
        assert curves.var(axis=0).mean() == pytest.approx(bicluster.h_score, rel=1e-3)
        assert own.drop_duplicates("day").is_working_day.mean() == pytest.approx(bicluster.working_day_share)
    assert (cells.bicluster_id > 0).mean() > 0.75
    assert demo.value("SELECT min(days_with_weather) FROM biclusters") > 0


def test_the_settings_for_effects_reach_the_search(city):
    times = pd.date_range("2024-04-08", periods=7 * 24, freq="h")
    rows = [f"s{n},{time},{0.1 * n + 0.25 * (8 <= time.hour < 18)}" for time in times for n in range(8)]
    city.write("levels.csv", "\n".join(["station_id,time,fill", *rows]))
    city.add(biclusters={"delta": 0.001}).run(up_to=["biclusters"])
    assert city.value("SELECT count(*) FROM biclusters") == 8
    city.run(up_to=["biclusters"], biclusters={"station_effect": "constant"})
    assert city.rows("SELECT stations, days, type FROM biclusters") == [(8, 7, "working")]


def test_gira_has_a_dozen_patterns_that_keep_most_of_the_variance(gira):
    cells = gira.query(
        "FROM biclusters JOIN bicluster_cells USING (bicluster_id) JOIN day_curves USING (station_id, day)"
    )
    curves = pd.DataFrame(np.stack(cells.curve))
    by_pattern, by_bicluster = (
        curves.groupby(cells[key]).transform("mean").var().sum() for key in ("pattern_id", "bicluster_id")
    )
    assert by_pattern >= 0.85 * by_bicluster
    assert (
        cells.pattern_id.nunique() == gira.value("SELECT count(DISTINCT name) FROM bicluster_patterns") <= 12
    )
    swings = np.ptp(curves, axis=1)[cells.type == "steady"]
    assert (swings > 0.3).sum() <= len(swings) / 10


def test_hamilton_park_is_residential(real_city):
    city = real_city("jersey_city")
    share = city.value(
        "SELECT avg((type IS NOT DISTINCT FROM 'residential')::INT) FROM bicluster_cells"
        " JOIN stations USING (station_id) JOIN analysis_days USING (day) LEFT JOIN biclusters USING (bicluster_id)"
        " WHERE name = 'Hamilton Park' AND is_working_day"
    )
    assert share >= 0.9


def test_lyon_shows_the_papers_findings(velov):
    cells = velov.query("FROM biclusters JOIN bicluster_cells USING (bicluster_id)")
    largest = cells.sort_values("bicluster_id").drop_duplicates("type").set_index("type")
    home, work = largest.loc["residential"], largest.loc["working"]
    assert home.template[4] > 0.7 > 0.3 > home.template[12]
    assert work.template[4] < 0.3 < 0.7 < work.template[12]
    # The paper's are 34 and 17 stations on Monday to Friday.
    for kind, stations in (("residential", 34), ("working", 17)):
        assert largest.working_day_share[kind] == 1
        assert largest.stations[kind] >= stations
        assert largest.days[kind] >= 4
        on_weekdays = cells[(cells.type == kind) & (cells.day.dt.day_of_week < 5)]
        assert (on_weekdays.groupby("station_id").size() >= 4).sum() >= stations
    assert largest.template["always full"].min() > 0.7
    assert largest.template["always empty"].max() < 0.2
    assert largest.bicluster_id[["residential", "working", "always full", "always empty"]].max() <= 10
