import random

import pytest

from bikeseg_pipeline.figures import palette
from bikeseg_pipeline.report import wording


@pytest.mark.parametrize(
    ("troubled", "written"),
    [
        (range(24), "spread over the day"),
        ([hour for hour in range(24) if hour != 10], "spread over the day"),
        ([8], "100 % from 08:00 to 11:00"),
        ([23, 0, 1, 12], "75 % from 23:00 to 02:00"),
        ([21, 22, 23], "100 % from 21:00 to 24:00"),
    ],
)
def test_the_worst_hours_are_three_with_their_share(troubled, written):
    said = wording.worst_hours([hour in troubled for hour in range(24)])
    assert said == written.replace(" %", "\N{NO-BREAK SPACE}%")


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


def test_no_two_segments_look_alike():
    draw = random.Random(0)
    for size in range(1, 50):
        segments = [{"place": draw.choice(list(palette.PLACES))} for _ in range(size)]
        palette.add_colours(segments)
        assert len({(segment["colour"], segment["shape"]) for segment in segments}) == size
