import math

import numpy as np
import pytest
from playwright.sync_api import expect

from bikeseg_pipeline.publishing import files
from bikeseg_pipeline_tests.towns import HOSTILE, commuters


@pytest.fixture(scope="module")
def town(shared_city):
    def build(city):
        city.write("week.csv", commuters())
        city.run()

    return shared_city("town", {"timezone": "Europe/Lisbon"}, build)


def traces(page, selector):
    return page.locator(selector).evaluate("chart => chart.data")


def find(page, text):
    page.fill("#search", text)
    page.press("#search", "Enter")


def test_every_control_works_offline(demo, open_report):
    page = open_report(demo)
    segments = demo.rows("SELECT segment_id, name, stations FROM segments ORDER BY stations DESC, segment_id")
    expect(page.locator(".segment h3 a")).to_have_text([name for _, name, _ in segments])

    page.get_by_text("Days off", exact=True).click()
    worst = demo.value(
        "SELECT name FROM station_demand JOIN stations USING (station_id) WHERE NOT is_working_day"
        " GROUP BY name ORDER BY sum(lost_pickups) DESC, name"
    )
    page.locator("#outages a:visible").first.click()
    expect(page.locator("#detail-name")).to_have_text(worst)

    segment_id, name, size = segments[-1]
    page.click(f"#segment-chips [data-segment='{segment_id}']")
    expect(page.locator("#detail-name")).to_have_text(name)
    assert len(traces(page, "#station-map .canvas")[-1]["x"]) == size

    station_id, name = demo.rows("SELECT station_id, name FROM stations ORDER BY station_id")[7]
    find(page, name.upper())
    expect(page.locator("#detail-name")).to_have_text(name)
    profile = demo.query(
        f"FROM station_profiles WHERE station_id = '{station_id}' AND day_kind = 'day off' ORDER BY minute_of_day"
    )
    assert np.allclose(traces(page, "#typical-days")[-1]["y"], 100 * profile.value, atol=0.01)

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

    page.select_option("#rider-month", label="April 2024")
    april = "FROM rider_segment_profiles WHERE month = '2024-04-01' ORDER BY riders DESC, segment_id"
    expect(page.locator(".rider > p")).to_have_text(list(demo.query(april).description))
    expect(page.locator(".rider .js-plotly-plot")).to_have_count(len(demo.query(april)))

    page.get_by_text("Settings", exact=True).click()
    expect(page.get_by_text("band_minutes")).to_be_visible()
    expect(page.locator(".chart:not(.js-plotly-plot)")).to_have_count(0)
    assert page.requested == []


def test_it_opens_with_the_answer_and_fits_a_phone(town, open_report):
    page = open_report(town, width=360)
    name, lost = town.rows(
        "SELECT name, round(sum(lost_pickups))::INTEGER AS lost FROM station_demand JOIN stations USING (station_id)"
        " WHERE is_working_day GROUP BY name ORDER BY sum(lost_pickups) DESC"
    )[0]
    expect(page.locator("header")).to_contain_text(f"{name} leaves the most without a bike, {lost} rider")
    expect(page.locator(".ranking .entry:visible").first).to_contain_text("most in the hour from")
    expect(page.locator("#riders, .caution")).to_have_count(0)
    expect(page.locator("#mosaic .xtick text").first).to_have_text("8 Apr")
    page.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_hostile_names_stay_text(town, open_report):
    page = open_report(town)
    for name in HOSTILE:
        find(page, name)
        expect(page.locator("#detail-name")).to_have_text(name)
        page.locator("#station-map .point").last.hover(force=True)
        expect(page.locator("#station-map .hovertext")).to_contain_text(name)
    find(page, "comercio")
    expect(page.locator("#detail-name")).to_have_text("Praça do Comércio")
    page.locator("#mosaic .nsewdrag").hover(position={"x": 9, "y": 9}, force=True)
    expect(page.locator("#mosaic-cell")).to_contain_text("8 April 2024: bicluster")
    assert page.evaluate("window.hacked") is None
    expect(page.locator("main img")).to_have_count(0)


def test_the_map_has_the_right_tiles_online_and_moves(town, open_report):
    page = open_report(town, is_online=True)
    expect(page.locator("#station-map .attribution")).to_contain_text("OpenStreetMap")
    canvas = page.locator("#station-map .canvas")
    sources = canvas.evaluate("chart => chart.layout.images.map(image => image.source)")
    across = 2 ** int(sources[0].split("/")[-3])
    row = (1 - math.log(math.tan(math.radians(45 + 38.7 / 2))) / math.pi) / 2 * across
    assert any(source.endswith(f"/{int(row)}/{int((180 - 9.15) / 360 * across)}") for source in sources)

    canvas.scroll_into_view_if_needed()
    find(page, "Bank")
    ring = page.locator("#station-map .point").last.bounding_box()
    find(page, "Court")
    page.mouse.click(ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2)
    expect(page.locator("#detail-name")).to_have_text("Bank")

    def span():
        return np.array(canvas.evaluate("chart => chart.layout.xaxis.range"))

    whole = span()
    page.click("#station-map [aria-label='Zoom in']")
    assert np.ptp(span()) == pytest.approx(np.ptp(whole) / 2)
    box = canvas.bounding_box()
    page.mouse.move(box["x"] + 50, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 250, box["y"] + 50, steps=4)
    page.mouse.up()
    page.click("#station-map [aria-label='Zoom out']")
    assert span().mean() < whole.mean()
    page.click("#station-map [aria-label='Show all stations']")
    assert span() == pytest.approx(whole, abs=1e-12)


@pytest.mark.parametrize(
    ("content", "absent"),
    [
        (commuters(has_positions=False, open_hours=range(6, 22)), ".map"),
        (commuters("2024-04-13", days=1), "[data-day-kind='working day']"),
        ("station_id,time,bikes,capacity\na,2024-04-08 10:00,3,9", "#stations"),
    ],
    ids=["no positions and closed at night", "one Saturday", "one reading"],
)
def test_what_has_no_data_is_absent(city, open_report, content, absent):
    city.write("readings.csv", content)
    page = open_report(city.run())
    expect(page.locator(absent)).to_have_count(0)
    expect(page.locator("#coverage .js-plotly-plot")).to_have_count(2)
    text = page.locator("main").inner_text()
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
    page = open_report(city)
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
            "station_overview": ", lat + sin(range) / 20 AS lat, lon + cos(7 * range) / 20 AS lon",
            "station_segments": "",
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


def test_a_network_can_name_its_operator_and_do_without_tiles(city, open_report):
    city.write("week.csv", commuters())
    page = open_report(city.add(credit="<b>Town Bikes</b>", street_map=False).run(), is_online=True)
    expect(page.locator("footer")).to_contain_text("Data: <b>Town Bikes</b>.")
    expect(page.locator("#station-map .point").first).to_be_visible()
    assert page.requested == []
