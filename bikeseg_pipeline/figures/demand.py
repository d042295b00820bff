"""Charts of wanted and lost trips."""

from collections.abc import Mapping, Sequence

from bikeseg_pipeline.figures.palette import COLOURS
from bikeseg_pipeline.figures.style import Chart, Row, axis, hour_axis, legend_entry, line, panels, plain

LOSSES = {"lost_pickups": ("Found no bike", "empty"), "lost_returns": ("Found no dock", "full")}
WANTED = {"pickups": ("Pickups wanted", "solid"), "returns": ("Returns wanted", "dot")}


def _bars(loss: str, **values: object) -> Row:
    name, colour = LOSSES[loss]
    return {"type": "bar", "name": name, "marker": {"color": COLOURS[colour]}, "showlegend": False} | values


def by_hour(days: Mapping[str, Row], has_losses: bool) -> Chart:
    """`days` has, by kind of day, lists of the 24 hours' `pickups`, `returns` and their losses."""
    hours, losses = [hour + 0.5 for hour in range(24)], LOSSES if has_losses else {}
    charts: list[tuple[str, Chart]] = []
    for kind, day in days.items():
        traces = [_bars(loss, x=hours, y=day[loss]) for loss in losses]
        for column, (name, dash) in WANTED.items():
            traces.append(line(hours, day[column], COLOURS["ink"], dash=dash) | {"name": name})
        layout = {"xaxis": hour_axis(), "yaxis": axis(rangemode="tozero", nticks=6)}
        charts.append((kind.capitalize(), {"data": traces, "layout": layout}))
    charts[0][1]["data"] += [legend_entry(trace["name"], trace) for trace in charts[0][1]["data"]]
    chart = panels(charts, panel_height=220, y_title="Trips an hour")
    chart["layout"]["barmode"] = "stack"
    return chart


def by_station(rows: Sequence[Row]) -> Chart:
    """Rows of `station_losses`, each with a `label`, from the top down. Whiskers span the 80 % interval."""
    labels = [plain(row["label"]) for row in rows]
    traces = [
        _bars(loss, x=[row[loss] for row in rows], y=labels, orientation="h", showlegend=True)
        for loss in LOSSES
    ]
    traces[-1]["error_x"] = {
        "array": [row["lost_trips_high"] - row["lost_trips"] for row in rows],
        "arrayminus": [row["lost_trips"] - row["lost_trips_low"] for row in rows],
        "color": COLOURS["ink"],
        "thickness": 1,
        "width": 3,
    }
    layout = {
        "xaxis": axis("Lost trips a day, with 80 % interval", rangemode="tozero"),
        "yaxis": axis(type="category", autorange="reversed", dtick=1),
        "barmode": "stack",
        "showlegend": True,
        "margin": {"l": 20, "r": 14, "t": 32, "b": 48},
        "height": 90 + 20 * len(rows),
    }
    return {"data": traces, "layout": layout}
