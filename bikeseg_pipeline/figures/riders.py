"""Charts of rider segments."""

from collections.abc import Sequence

from bikeseg_pipeline.figures.palette import WEEK_SCALE
from bikeseg_pipeline.figures.style import FONT_SIZE, Chart, axis, clock, hour_axis, panels

WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
Week = Sequence[Sequence[float]]
"""(7, 24): the percentage of a segment's trips that start in each hour, and 0 where that is withheld."""


def week(percents: Week) -> Chart:
    heatmap = {
        "type": "heatmap",
        "x0": 0.5,
        "y": WEEKDAYS,
        "z": [[percent or None for percent in day] for day in percents],
        "zmin": 0,
        "zmax": max(map(max, percents)) or 1,
        "colorscale": [[n / (len(WEEK_SCALE) - 1), colour] for n, colour in enumerate(WEEK_SCALE)],
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
        "hoverongaps": False,
        "hovertemplate": "%{y} %{customdata}: %{z:.1f} % of trips<extra></extra>",
        "customdata": [list(map(clock, range(24)))] * 7,
    }
    layout = {"xaxis": hour_axis(showgrid=False), "yaxis": axis(range=[6.5, -0.5], showgrid=False, dtick=1)}
    return {"data": [heatmap], "layout": layout}


def weeks(segments: Sequence[tuple[str, Week]]) -> Chart:
    """Titled weeks side by side, on one scale of colour."""
    chart = panels([(title, week(percents)) for title, percents in segments], panel_height=112)
    highest = max(trace["zmax"] for trace in chart["data"])
    bar = {
        "title": {"text": "Share of the segment's trips (%)", "side": "right", "font": {"size": FONT_SIZE}},
        "thickness": 10,
        "outlinewidth": 0,
    }
    chart["data"] = [trace | {"zmax": highest} for trace in chart["data"]]
    chart["data"][0] |= {"showscale": True, "colorbar": bar | {"len": 190, "lenmode": "pixels"}}
    chart["layout"]["margin"] |= {"l": 40}
    return chart
