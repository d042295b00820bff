"""Charts of forecasts."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from bikeseg_pipeline.figures.palette import BLUE, COLOURS
from bikeseg_pipeline.figures.style import Chart, axis, band, legend_entry, line, panels

if TYPE_CHECKING:
    import pandas as pd

TITLES = {"bikes": "Bikes", "departures": "Departures in 20 minutes"}


def stations(rows: Mapping[str, tuple["pd.DataFrame", "pd.DataFrame"]], measure: str) -> Chart:
    """By title, a station's rows of the series and of `forecasts`. `measure` is one of TITLES."""
    charts: list[tuple[str, Chart]] = []
    for title, (seen, forecast) in rows.items():
        ahead = _clock(forecast)
        traces = [
            line(_clock(seen), seen[measure].astype(float), COLOURS["ink"], 1.2) | {"name": "Observed"},
            line(ahead, forecast[measure], BLUE) | {"name": "Forecast"},
        ]
        if measure == "bikes":
            spread = band(ahead, list(forecast.bikes_low), list(forecast.bikes_high), BLUE)
            traces.append(spread | {"name": "80 % interval"})
        layout = {
            "xaxis": axis(type="date", nticks=4 if len(rows) > 1 else 8, tickformat="%H:%M<br>%a %-d %b"),
            "yaxis": axis(rangemode="tozero", nticks=5),
        }
        charts.append((title, {"data": traces, "layout": layout}))
    charts[0][1]["data"] += [legend_entry(trace["name"], trace) for trace in charts[0][1]["data"]]
    height = 140 if len(rows) > 1 else 220
    return panels(charts, 2, height, TITLES[measure], shares_y=False, tick_lines=2)


def _clock(rows: "pd.DataFrame") -> list[str]:
    """As text, since Plotly knows no time zones."""
    return list(rows.slot_start.dt.strftime("%Y-%m-%d %H:%M"))
