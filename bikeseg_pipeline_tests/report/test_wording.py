import pytest

from bikeseg_pipeline.figures import palette
from bikeseg_pipeline.report import wording


@pytest.mark.parametrize(
    ("spans", "written"),
    [
        (None, ""),
        ("00:00-24:00", "at all hours"),
        ("00:00-08:00", "00:00-08:00"),
        ("00:00-08:00, 12:00-13:00, 18:00-24:00", "12:00-13:00, 18:00-08:00"),
    ],
)
def test_hours_join_at_midnight(spans, written):
    assert wording.hours(spans) == written.replace("-", "\N{EN DASH}")


def test_durations():
    written = [wording.duration(minutes) for minutes in (0, 10, 59.7, 130, 600)]
    assert written == ["0 min", "10 min", "1 h", "2 h 10 min", "10 h"]


def test_a_period_repeats_neither_month_nor_year():
    assert wording.period(["2024-03-10"]) == "10 March 2024"
    assert wording.period(["2024-03-10", "2024-03-16"]) == "10 to 16 March 2024"
    assert wording.period(["2024-03-25", "2024-05-05"]) == "25 March to 5 May 2024"
    assert wording.period(["2023-03-25", "2024-03-05"]) == "25 March 2023 to 5 March 2024"


def test_segments_look_distinct_and_share_colours_with_biclusters():
    segments = [{"place": place} for place in ["Unheard of", *["Residential"] * 8, "Workplace"]]
    palette.add_colours(segments)
    assert len({segment["colour"] for segment in segments}) == 10
    assert segments[1]["colour"] == palette.BICLUSTER_TYPES["residential"]
    assert segments[9]["colour"] == palette.BICLUSTER_TYPES["working"]
