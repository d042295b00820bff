import csv
import html
import io
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markupsafe import Markup
from playwright.sync_api import expect

from bikeseg_pipeline.publishing import files
from bikeseg_pipeline.report import wording
from bikeseg_pipeline.report.packing import pack
from bikeseg_pipeline_tests.report.pages import VIEWS, find, go, traces
from bikeseg_pipeline_tests.towns import HOSTILE, commuters


def test_the_managers_view_has_the_answers_on_one_screen_and_one_page(demo, open_report):
    page = open_report(demo, size=(1280, 720))
    lost = demo.value("SELECT lost_trips FROM network_demand")
    said = re.search(r"About ([\d,.]+) trips a day are lost", page.inner_text("h1"))[1]
    assert float(said.replace(",", "")) == pytest.approx(lost, rel=0.05)
    worst = demo.rows("SELECT label FROM station_overview ORDER BY lost_trips DESC LIMIT 6")
    expect(page.locator("#hotspots .station")).to_have_text([label for (label,) in worst])
    segments = demo.query("SELECT name FROM segments ORDER BY stations DESC, segment_id")
    expect(page.locator("#kinds li a")).to_have_text(list(segments.name))
    expect(page.locator("#dock-moves")).to_contain_text(
        f"moving {demo.value('SELECT count(*) FROM dock_moves')} docks"
    )
    assert page.evaluate("document.documentElement.scrollHeight") <= 720
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1

    expect(page.locator("#top")).to_contain_text("Synthetic data")
    assert not re.search("EMEL|Open-Meteo", page.inner_text("footer"))


def test_every_control_works_offline(demo, open_report):
    page = open_report(demo, "#crew")
    page.locator("#outages").get_by_text("Days off").click()
    station_id, label = demo.rows(
        "SELECT station_id, label FROM station_demand JOIN stations USING (station_id) WHERE NOT is_working_day"
        " GROUP BY ALL ORDER BY sum(lost_pickups) DESC"
    )[0]
    page.locator("#outages a:visible").first.click()
    expect(page.locator("#detail-name")).to_have_text(label)
    own = f"WHERE station_id = '{station_id}' AND"
    profile = demo.query(f"FROM station_profiles {own} day_kind = 'day off' ORDER BY minute_of_day")
    assert np.allclose(traces(page, "#typical-days")[-1]["y"], 100 * profile.value, atol=0.06)
    hours = demo.query(f"FROM station_demand NATURAL JOIN station_targets {own} is_working_day ORDER BY hour")
    assert np.allclose(traces(page, "#lost-hours")[0]["y"], hours.lost_pickups, atol=0.006)
    assert traces(page, "#target-hours")[1]["y"][::2] == list(hours.target_bikes)
    page.keyboard.press("Escape")

    go(page, "Analyst")
    segment_id, size = demo.rows("SELECT segment_id, stations FROM segments ORDER BY stations")[0]
    page.click(f"#segment-chips [value='{segment_id}']")
    assert len(traces(page, "#station-map .canvas")[-1]["x"]) == size
    page.select_option("#rider-month", label="April 2024")
    april = "FROM rider_segment_profiles WHERE month = '2024-04-01' ORDER BY riders DESC, segment_id"
    expect(page.locator(".rider > p")).to_have_text(list(demo.query(april).description))
    expect(page.locator(".rider .js-plotly-plot")).to_have_count(len(demo.query(april)))

    go(page, "Researcher")
    page.select_option("#bicluster", "1")
    page.click("#next-bicluster")
    cells = demo.query("SELECT station_id, day::VARCHAR AS day FROM bicluster_cells WHERE bicluster_id = 2")
    days = page.locator("#calendar .member").evaluate_all("days => days.map(day => day.dateTime)")
    assert days == sorted(set(cells.day))
    assert len(traces(page, "#bicluster-map .canvas")[-1]["x"]) == cells.station_id.nunique()
    page.click("#type-chips [data-type=residential]")
    first = demo.value("SELECT min(bicluster_id) FROM biclusters WHERE type = 'residential'")
    expect(page.locator("#bicluster")).to_have_value(str(first))
    page.click("#patterns [data-pattern='3']")
    first = demo.value("SELECT min(bicluster_id) FROM biclusters WHERE pattern_id = 3")
    expect(page.locator("#bicluster")).to_have_value(str(first))

    page.get_by_text("Settings", exact=True).click()
    expect(page.get_by_text("band_minutes")).to_be_visible()
    expect(page.locator("main .chart:not(.js-plotly-plot)")).to_have_count(0)
    assert page.requested == []


def test_the_crew_has_the_plan_and_the_forecast(demo, open_report):
    page = open_report(demo, "#crew")
    stops = demo.query(
        "FROM plan_stops JOIN stations USING (station_id) ORDER BY action, trips_saved DESC, station_id"
    )
    for fold in page.locator("#plan input").all():
        fold.check()
    expect(page.locator("#plan .station:visible")).to_have_text(list(stops.label))
    expect(page.locator("#plan td b")).to_have_text([re.compile(rf"^\D{bikes}$") for bikes in stops.bikes])
    expect(page.locator("#plan .intro")).to_contain_text("days ago")

    forecast = demo.query(
        "SELECT *, strftime(slot_start, '%a %H:%M') AS time FROM forecasts JOIN stations USING (station_id)"
        " ORDER BY slot_start"
    )
    for slot in (30, 60):
        page.fill("#forecast-slot", str(slot))
        then = forecast[forecast.time == forecast.time.unique()[slot]].set_index("label")
        expect(page.locator("#forecast-time")).to_have_text(then.time.iloc[0])
        label, chance = page.locator("#likely-empty tr").first.locator("> *").all_inner_texts()
        assert then.p_empty[label] == pytest.approx(then.p_empty.max(), abs=0.01)
        assert int(re.search(r"\d+", chance)[0]) / 100 == pytest.approx(then.p_empty.max(), abs=0.011)
        tips = map(html.unescape, traces(page, "#forecast-map .canvas")[-2]["hovertext"])
        assert f"<b>{label}</b><br>{chance} chance of empty" in tips
    page.locator("#likely-empty a").first.click()
    expect(page.locator("#detail-name")).to_have_text(label)
    assert np.allclose(
        traces(page, "#forecast-curve")[1]["y"], forecast.bikes[forecast.label == label], atol=0.051
    )

    go(page, "Researcher")
    rmse = demo.query("FROM forecast_backtest").pivot_table("rmse", "horizon_hours", "method")
    assert traces(page, "[data-trial=backtest][data-measure=rmse]")[0]["y"] == pytest.approx(
        list(rmse["forecast"])
    )
    expect(page.locator("#backtests")).to_contain_text(
        f"at {(rmse.idxmin(axis=1) == 'forecast').sum()} of 4 horizons"
    )


def test_the_scripts_read_and_write_numbers_as_python_does(town, open_report):
    page, random = open_report(town), np.random.default_rng(0)
    for spread, decimals in [(100, 0), (255, 0), (3, 2), (700, 1), (70_000, 0), (1e6, 2)]:
        values = random.uniform(-spread / 5, spread, (3, 2, 5)).round(decimals)
        values[random.random(values.shape) < 0.2] = np.nan
        np.testing.assert_array_equal(page.evaluate("packed => unpack(packed)", pack(values)), values)
    estimates = [0, 0.25, 9.96, 12.5, 125, *(10 ** random.uniform(-2, 5, 300)).round(2).tolist()]
    written = page.evaluate("values => values.map(value => about(value, 'trip'))", estimates)
    assert written == [wording.about(estimate, "trip") for estimate in estimates]


def test_links_survive_a_reload(town, open_report):
    page = open_report(town)
    go(page, "Crew")
    page.go_back()
    expect(page.locator(".view:visible")).to_have_id("manager")
    go(page, "Analyst")
    find(page, "comercio")
    expect(page).to_have_url(re.compile("#analyst/station/s3$"))
    page.reload()
    expect(page.locator("#detail-name")).to_have_text("Praça do Comércio (s3)")
    expect(page.locator(".view:visible")).to_have_id("analyst")

    page.locator("#detail-about a").click()
    segment_id, name, sentence = town.rows(
        "SELECT segment_id, name, sentence FROM segments JOIN station_segments USING (segment_id) WHERE station_id = 's3'"
    )[0]
    expect(page).to_have_url(re.compile(f"#analyst/segment/{segment_id}$"))
    expect(page.locator("#detail-name")).to_have_text(name)
    expect(page.locator("#detail-habits")).to_contain_text(
        sentence.split(": ")[1].split("; ")[0], ignore_case=True
    )
    members = town.query(f"FROM station_overview WHERE segment_id = {segment_id}")
    assert set(page.locator("#members-list a").all_inner_texts()) == set(members.label)
    page.go_back()
    expect(page.locator("#detail-name")).to_contain_text("Comércio")

    page.evaluate("location.hash = '#crew/station/gone%'")
    expect(page.locator("#detail-name")).to_have_text("This report has no station gone%")
    page.click("#close-panel")
    expect(page).to_have_url(re.compile("#crew$"))
    page.evaluate("location.hash = '#trust'")
    expect(page.locator("#trust h2")).to_be_in_viewport()


SEARCHED = [
    *(
        "Tøyen skole",
        "Bjørvika",
        "Avenida da Liberdade",
        "Av. República",
        "Łódź Fabryczna",
        "O'Hara St",
        "台北車站",
    ),
    *["Praça Duque de Saldanha"] * 3,
    *(f"Main St at {number}th Ave" for number in range(60)),
]


def test_search_forgives_spelling_and_says_how_many_match(town, open_report):
    page = open_report(town)
    stations = [
        {"station_id": str(400 + at), "name": f"{name} ({400 + at})"} for at, name in enumerate(SEARCHED)
    ]
    page.evaluate("listed => { DATA.stations = listed; startSearch() }", stations)
    wanted = {
        "toyen": [400],
        "BJORVIKA": [401],
        "Av. da Liberdade": [402],
        "avenida da republica": [403],
        "avenida republica": [403],
        "lodz": [404],
        "ohara street": [405],
        "車站": [406],
        "407 - Praça Duque de Saldanha": [407],
        "saldanha": [407, 408, 409],
        "408": [408],
        "nowhere": [],
        "(*": [],
    }
    for text, ids in wanted.items():
        page.fill("#search", text)
        assert [int(name[-4:-1]) for name in page.locator("#matches a").all_inner_texts()] == ids, text
    page.fill("#search", "main")
    expect(page.locator("#matches .note")).to_have_text("60 stations; the first 50 are listed")


def test_search_opens_again_after_a_choice(town, open_report):
    page = open_report(town)
    find(page, "Bank")
    expect(page.locator("#matches")).to_be_hidden()
    page.click("#search")
    page.click("#matches a")
    page.press("#search", "ArrowDown")
    expect(page.locator("#matches a")).to_be_visible()


def test_what_changed(city):
    readings = pd.read_csv(io.StringIO(commuters(days=14)))
    is_late = readings.time >= "2024-04-15"
    readings.loc[is_late, "bikes"] //= 2
    readings = readings[(readings.name != "Bank") | is_late]
    city.write("fortnight.csv", readings.to_csv(index=False))
    report = (city.run().folder / "published" / "report.html").read_text(encoding="utf-8")
    said = Markup(re.search(r'id="changes">(.*?)</section>', report, re.DOTALL)[1]).striptags()
    before, after = readings.groupby("time").bikes.sum().to_numpy().reshape(2, -1).mean(axis=1)
    assert f"Docked bikes {after:.0f} ▼ from {before:.0f}" in said
    assert "1 station appeared: Bank (s4)" in said


def test_the_page_and_the_overview_have_the_same_outages(town, open_report):
    page = open_report(town, "#station/s1")
    with (town.folder / "published" / "station_overview.csv").open(encoding="utf-8-sig") as file:
        row = next(row for row in csv.DictReader(file) if row["station_id"] == "s1")
    for side in ("empty", "full"):
        shown = page.locator("#detail-tiles div", has_text=side.title())
        expect(shown).to_contain_text(wording.duration(float(row[f"minutes_{side}"])))


def test_every_chart_can_be_saved(town, open_report):
    page = open_report(town)
    for view in VIEWS:
        go(page, view)
    find(page, HOSTILE[2])
    expect(page.locator("#typical-days .save")).to_have_count(1)
    expect(
        page.locator(":is(.chart.js-plotly-plot, .sketch, .map:has(.canvas)):not(:has(.save))")
    ).to_have_count(0)

    def saved(selector):
        with page.expect_download() as download:
            page.locator(f"{selector} .save").first.dispatch_event("click")
        assert download.value.suggested_filename.endswith(".svg")
        picture = ElementTree.parse(download.value.path()).getroot()
        assert len(picture.findall(".//{*}path")) > 3
        return " ".join(picture.itertext())

    assert all(words in saved("#lost-hours") for words in (HOSTILE[2], "no free dock", "8 to 14 April 2024"))
    page.click("#close-panel")
    go(page, "Analyst")
    assert town.value("SELECT name FROM segments ORDER BY stations DESC, segment_id") in saved(
        ".segment:has(.mark)"
    )
    assert "Where the segments lie" in saved("#station-map")


@pytest.mark.parametrize("width", [320, 390])
def test_every_view_fits_a_phone(town, open_report, width):
    page = open_report(town, size=(width, 700))
    page.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
    for view in VIEWS:
        go(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") == width
    find(page, "Bank")
    expect(page.locator("#typical-days .xtick").first).to_be_attached()
    labels = page.locator("#typical-days :is(.xtick, .x2tick)").evaluate_all(
        "ticks => ticks.map(tick => tick.getBoundingClientRect()).flatMap(box => [box.left, box.right])"
    )
    assert labels == sorted(labels)


def test_on_a_phone_the_mosaic_names_its_segments_and_a_chip_leads_to_the_curves(demo, open_report):
    page = open_report(demo, "#researcher", size=(360, 700))
    names = page.locator("#mosaic .annotation-text")
    expect(names).to_have_count(demo.value("SELECT count(*) FROM segments"))
    assert set(names.all_text_contents()) == set(demo.query("FROM segments")["name"])
    page.click("#type-chips [data-type=residential]")
    expect(page.locator("#bicluster-curves")).to_be_in_viewport(ratio=1)


def test_hostile_names_stay_text(town, open_report):
    page = open_report(town, "#analyst", size=(1900, 900))
    page.locator("#station-map").scroll_into_view_if_needed()
    for name in HOSTILE:
        find(page, name)
        expect(page.locator("#detail-name")).to_contain_text(name)
        page.locator("#station-map .point").last.hover(force=True)
        expect(page.locator("#station-map .hovertext")).to_contain_text(name)
    go(page, "Researcher")
    page.locator("#mosaic .nsewdrag").hover(position={"x": 9, "y": 9}, force=True)
    expect(page.locator("#mosaic-cell")).to_contain_text("8 April 2024: bicluster")
    assert page.evaluate("window.hacked") is None
    expect(page.locator("main img, #panel img")).to_have_count(0)


@pytest.mark.parametrize(
    ("content", "absent"),
    [
        (commuters(has_positions=False, open_hours=range(6, 22)), ".map"),
        (commuters("2024-04-13", days=1), "[data-day-kind='working day']"),
        ("station_id,time,bikes,capacity\na,2024-04-08 10:00,3,9", "#segments"),
    ],
    ids=["no positions and closed at night", "one Saturday", "one reading"],
)
def test_what_has_no_data_says_why(city, open_report, content, absent):
    city.write("readings.csv", content)
    page = open_report(city.run(), f"#station/{city.value('SELECT min(station_id) FROM stations')}")
    expect(page.locator(absent)).to_have_count(0)
    text = page.locator("#panel").inner_text()
    for view in VIEWS:
        go(page, view)
        text += page.locator("main").inner_text()
    expect(page.locator("#coverage .js-plotly-plot")).to_have_count(2)
    assert "No kinds of rider." in text
    assert not [word for word in ("NaN", "undefined", "null", "None") if word in text]


def test_segments_that_could_not_be_tested_come_with_a_warning(city):
    city.write("monday.csv", commuters(days=1))
    report = (city.run().folder / "published" / "report.html").read_text(encoding="utf-8")
    assert f'<p class="caution">{city.value("SELECT verdict FROM segmentation")}' in report


def test_two_thousand_stations_for_a_year_stay_small_and_usable(city, open_report):
    city.write("week.csv", commuters())
    with city.run().warehouse.transaction() as session:
        session.execute(MANY_STATIONS)
    files.publish(city.as_run())
    assert (city.folder / "published" / "report.html").stat().st_size < 15e6
    page = open_report(city, "#researcher")
    find(page, "s5-249")
    expect(page.locator("#detail-about")).to_contain_text("Id s5-249")
    assert page.locator("#mosaic").evaluate("chart => chart.data[0].z.flat().length") == 2000 * 365


# The town's results 250 times over, with values and bicluster numbers as long as they come.
MANY_STATIONS = (
    "".join(
        f"""
    INSERT INTO {table} SELECT t.* REPLACE (station_id || '-' || range AS station_id{changes})
    FROM {table} AS t, range(1, 250);
    """
        for table, changes in {
            "stations": ", lat + sin(range) / 20 AS lat, lon + cos(7 * range) / 20 AS lon",
            "station_overview": ", lat + sin(range) / 20 AS lat, lon + cos(7 * range) / 20 AS lon, label || range AS label",
            "station_segments": "",
            "station_losses": "",
            "station_demand": ", abs(sin(range + hour)) AS lost_pickups, abs(cos(range + hour)) AS lost_returns",
            "station_targets": "",
            "forecasts": ", range / 9 AS bikes, 0 AS bikes_low, 30 AS bikes_high, 0.2 AS p_empty",
            "station_rebalancing": "",
            "station_profiles": ", abs(sin(range + minute_of_day)) AS value",
            "station_hours": ", 30 * abs(sin(range)) AS minutes_empty, 9 * sin(hour + range) AS net_flow",
        }.items()
    )
    + """
    INSERT INTO analysis_days SELECT max(day) + range::INT, false, true, true, false
    FROM analysis_days, range(1, 366 - (SELECT count(*) FROM analysis_days)) GROUP BY range;
    INSERT INTO biclusters SELECT b.* REPLACE (range AS bicluster_id, 2 AS curves)
    FROM (FROM biclusters LIMIT 1) AS b, range((SELECT count(*) + 1 FROM biclusters), 20000);
    DELETE FROM bicluster_cells;
    INSERT INTO bicluster_cells SELECT station_id, day, hash(station_id, day) % 20000 FROM stations, analysis_days;
    DELETE FROM day_curves;
    INSERT INTO day_curves SELECT station_id, day, [abs(sin(hour)) FOR hour IN range(24)], 1
    FROM bicluster_cells WHERE bicluster_id < 100;
"""
)
