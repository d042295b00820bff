"""Charts of station segments. A segment is a row with `segment_id`, `name`, `colour` and `shape`."""

import math
from collections.abc import Mapping, Sequence

from bikeseg_pipeline.figures.palette import COLOURS
from bikeseg_pipeline.figures.style import (
    FILL_SCALE,
    Chart,
    Row,
    axis,
    band,
    fill_title,
    hour_axis,
    legend_entry,
    line,
    panels,
    plain,
)

DASHES = {"working day": "solid", "day off": "dot"}
SCORES = {"carry_over": "Held-out R²", "silhouette": "Silhouette"}


def templates(
    segments: Sequence[Row], curves: Mapping[int, Mapping[str, Row]], signal: str, is_own_range: bool
) -> Chart:
    """`curves` has, by segment id and kind of day, lists of `minute_of_day`, `value`, `low` and `high`."""
    charts: list[tuple[str, Chart]] = []
    for segment in segments:
        traces = []
        for kind, day in curves[segment["segment_id"]].items():
            for run in _unbroken(day["minute_of_day"]):
                hours = [(minute + 10) / 60 for minute in day["minute_of_day"][run]]
                value, low, high = (
                    [100 * each for each in day[name][run]] for name in ("value", "low", "high")
                )
                if kind == next(iter(curves[segment["segment_id"]])):
                    traces.append(band(hours, low, high, segment["colour"]))
                traces.append(line(hours, value, segment["colour"], dash=DASHES[kind]) | {"name": kind})
        scale = FILL_SCALE if signal == "fill" else {"nticks": 6}
        layout = {"xaxis": hour_axis(), "yaxis": axis(**scale)}
        charts.append(
            (f"{segment['name']} (n\u00a0=\u00a0{segment['stations']})", {"data": traces, "layout": layout})
        )

    kinds = list(next(iter(curves.values())))
    charts[0][1]["data"] += [
        *(legend_entry(kind.capitalize(), line([], [], COLOURS["ink"], dash=DASHES[kind])) for kind in kinds),
        legend_entry(f"Middle 80 % of stations, {kinds[0]}", band([], [], [], COLOURS["ink"])),
    ]
    unit = fill_title(is_own_range) if signal == "fill" else "Net arrivals an hour (% of daily trips)"
    return panels(charts, y_title=unit)


def _unbroken(minutes: Sequence[int]) -> list[slice]:
    """The runs of slots between the hours at which the network is closed."""
    starts = [0, *(n for n in range(1, len(minutes)) if minutes[n] - minutes[n - 1] > 20)]
    return list(map(slice, starts, [*starts[1:], None]))


def scores(candidates: Sequence[Row], score: str) -> Chart:
    """One of the SCORES of the rows of `cluster_candidates`, by the number of segments."""
    chosen = next(row for row in candidates if row["is_chosen"])
    # DBSCAN may find a hundred segments, which would squeeze the others into a corner.
    most = max(row["segments"] for row in candidates if row["method"] == chosen["method"])
    shown = [row for row in candidates if row["segments"] <= most and row[score] is not None]
    factor, suffix = (100, " %") if score == "carry_over" else (1, "")
    traces = []
    for method in sorted({row["method"] for row in shown}, key=lambda name: (name == chosen["method"], name)):
        rows, label = [row for row in shown if row["method"] == method], method.replace("_", " ")
        colour, width = (COLOURS["ink"], 2) if method == chosen["method"] else (COLOURS["faint"], 1)
        fills = [colour if row["is_eligible"] else "#fff" for row in rows]
        traces.append(
            line(
                [row["segments"] for row in rows],
                [round(factor * row[score], 4) for row in rows],
                colour,
                width,
            )
            | {
                # DBSCAN's settings are radii, which give no orderly run of segment counts.
                "mode": "markers" if method == "dbscan" else "lines+markers",
                "marker": {"size": 6, "color": fills, "line": {"color": colour, "width": 1}},
                "hovertemplate": f"{label}, k = %{{x}}: %{{y:.2~r}}{suffix}<extra></extra>",
            }
        )
    if chosen[score] is not None:
        traces.append(_ring(chosen["segments"], round(factor * chosen[score], 4)))
    layout = {
        "xaxis": axis("Segments", dtick=math.ceil(most / 12), showgrid=False, zeroline=False),
        "yaxis": axis(ticksuffix=suffix, nticks=6),
    }
    return {"data": traces, "layout": layout}


def _ring(x: float, y: float) -> Row:
    marker = {"symbol": "circle-open", "size": 17, "color": COLOURS["ink"], "line": {"width": 2}}
    return line([x], [y], COLOURS["ink"]) | {"mode": "markers", "marker": marker, "hoverinfo": "skip"}


def all_scores(candidates: Sequence[Row]) -> Chart:
    charts = [(title, scores(candidates, score)) for score, title in SCORES.items()]
    method = next(row["method"] for row in candidates if row["is_chosen"])
    hollow = {"mode": "markers", "marker": {"symbol": "circle-open", "color": COLOURS["muted"]}}
    entries = {
        method.replace("_", " ").capitalize(): line([], [], COLOURS["ink"]),
        "Other methods": line([], [], COLOURS["faint"], 1),
        "Not eligible": line([], [], COLOURS["muted"]) | hollow,
        "Chosen": _ring(0, 0),
    }
    if all(row["method"] == method for row in candidates):
        del entries["Other methods"]
    charts[0][1]["data"] += [legend_entry(name, trace) for name, trace in entries.items()]
    return panels(charts, panel_height=220, shares_y=False)


def dendrogram(leaves: Sequence[tuple[str, Row]], merges: Sequence[tuple[int, int, float]]) -> Chart:
    """`leaves` are the stations' names and segments. A merge is two nodes and a height, as in SciPy."""
    # Without recursion, as single linkage can make a tree as deep as it has stations.
    order, stack = [], [len(leaves) + len(merges) - 1]
    while stack:
        if (node := stack.pop()) < len(leaves):
            order.append(node)
        else:
            stack += merges[node - len(leaves)][1::-1]
    places: dict[int, tuple[float, float]] = {leaf: (x, 0) for x, leaf in enumerate(order)}
    xs: list[float | None] = []
    ys: list[float | None] = []
    for node, (left, right, height) in enumerate(merges, len(leaves)):
        (left_x, left_y), (right_x, right_y), height = places[left], places[right], round(height, 4)
        places[node] = round((left_x + right_x) / 2, 2), height
        xs += [left_x, left_x, right_x, right_x, None]
        ys += [left_y, height, height, right_y, None]

    traces = [line(xs, ys, COLOURS["muted"], 1) | {"hoverinfo": "skip"}]
    for _, segment in sorted({segment["segment_id"]: segment for _, segment in leaves}.items()):
        own = [leaf for leaf in order if leaves[leaf][1] is segment]
        traces.append(
            {
                "type": "bar",
                "x": [places[leaf][0] for leaf in own],
                "y": [1] * len(own),
                "width": 1,
                "yaxis": "y2",
                "name": plain(segment["name"]),
                "marker": {"color": segment["colour"], "line": {"width": 0}},
                "hovertext": [plain(leaves[leaf][0]) for leaf in own],
                "hovertemplate": "<b>%{hovertext}</b><br>%{fullData.name}<extra></extra>",
            }
        )
    layout = {
        "xaxis": axis(visible=False, range=[-0.5, len(leaves) - 0.5]),
        "yaxis": axis("DTW distance", domain=[0.09, 1], rangemode="tozero", nticks=5, zeroline=False),
        "yaxis2": axis(visible=False, domain=[0, 0.075], range=[0, 1]),
        "barmode": "overlay",
        "legend": {"orientation": "h", "x": 0, "y": -0.02, "yanchor": "top"},
    }
    return {"data": traces, "layout": layout}


def station_map(segments: Sequence[Row], stations: Sequence[Row]) -> Chart:
    """`stations` have `station_id`, `segment_id`, `lat` and `lon`."""
    traces = []
    for segment in segments:
        own = [station for station in stations if station["segment_id"] == segment["segment_id"]]
        size = 9 if len(stations) < 400 else 5
        marker = {"color": segment["colour"], "symbol": segment["shape"], "size": size}
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "x": [station["lon"] for station in own],
                "y": [station["lat"] for station in own],
                "text": [plain(station["station_id"]) for station in own],
                "name": plain(segment["name"]),
                "marker": marker | {"line": {"color": "white", "width": 0.5}},
            }
        )
    stretch = 1 / math.cos(math.radians(sum(station["lat"] for station in stations) / len(stations)))
    layout = {
        "xaxis": axis("Longitude", zeroline=False, nticks=6, ticksuffix="°"),
        "yaxis": axis(
            "Latitude", zeroline=False, nticks=6, ticksuffix="°", scaleanchor="x", scaleratio=stretch
        ),
        "legend": {"x": 1.01, "y": 1},
        "showlegend": True,
        "height": 480,
    }
    return {"data": traces, "layout": layout}
