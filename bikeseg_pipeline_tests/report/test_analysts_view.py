"""The days, effects, flows and lifecycle on the page say what the tables say."""

import pytest
from playwright.sync_api import expect

from bikeseg_pipeline.results.effects.sentences import findings, worded
from bikeseg_pipeline_tests.report.pages import traces


def effect(name, kind, change, low, high):
    return worded({"effect": name, "kind": kind, "change": change, "change_low": low, "change_high": high})


@pytest.mark.parametrize(
    ("effects", "said"),
    [
        ([("rain on days off", "rain", -0.314, -0.4, -0.2)], "Rain on days off brings 31 % fewer trips."),
        ([("rain on days off", "rain", -0.2, -0.4, -0.004)], "The weather has no clear effect so far."),
        ([("Feast", "holiday", -0.9, None, None)], "No holiday clearly differs from an ordinary day."),
        (
            [
                ("Vague", "holiday", -0.9, -0.99, 0.2),
                ("Mild", "holiday", -0.2, -0.3, -0.1),
                ("Kept", "holiday", -0.8, -0.9, -0.7),
                ("Fair", "holiday", 10.39, 5, 19),
            ],
            "There are clearly fewer trips on 2 holidays, above all Kept (\N{MINUS SIGN}80 %). "
            "There are clearly more trips on Fair (+1,000 %).",
        ),
    ],
)
def test_a_sentence_claims_only_what_its_interval_allows(effects, said):
    assert " ".join(findings([effect(*each) for each in effects], "trips")).replace("\xa0", " ") == said


def test_the_demos_days_effects_flows_and_riders(demo, open_report):
    page = open_report(demo, "#analyst", size=(320, 700))
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    bars = [trace for trace in traces(page, "#daily-chart") if trace.get("type") == "bar"]
    trips = dict(
        demo.rows("SELECT day::VARCHAR, count(*) FROM trips SEMI JOIN analysis_days USING (day) GROUP BY day")
    )
    assert {day: count for trace in bars for day, count in zip(trace["x"], trace["y"], strict=True)} == trips
    rain = demo.value("SELECT change FROM network_effects WHERE effect = 'rain on working days'")
    expect(page.locator("#effects .intro")).to_contain_text(
        f"working days brings {-100 * rain:.0f} % fewer trips"
    )

    page.select_option("#flow-kind", "working")
    largest = demo.value(
        "SELECT count(*) FROM trips JOIN analysis_days USING (day) WHERE is_working_day"
        " GROUP BY start_station_id, end_station_id HAVING count(DISTINCT rider_id) >= 10 ORDER BY 1 DESC"
    )
    expect(page.locator("#flow-list td").nth(1)).to_have_text(str(largest))
    page.select_option("#flow-part", "morning")
    mornings = demo.value(
        "SELECT max(trips) FROM segment_flows WHERE is_working_day AND day_part = 'morning'"
    )
    expect(page.locator("#matrix-about")).to_contain_text(f"{mornings:,} trips")
    assert max(cell or 0 for row in traces(page, "#flow-matrix")[0]["z"] for cell in row) == mornings

    page.select_option("#lifecycle-month", "April 2024")
    expect(page.locator("#lifecycle .intro:visible")).to_contain_text("may have ridden before")
    expect(page.locator("#lifecycle table:visible")).to_contain_text("First seen")


def test_polls_are_told_that_flows_need_trips(town):
    page = (town.folder / "published" / "report.html").read_text(encoding="utf-8")
    assert "Flows need trips from station to station" in page
