"""The look that all charts share, and how several become one figure.

A chart is a plain dict of `data` and `layout`, so that the report need not import Plotly's Python package.
"""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from bikeseg_pipeline.figures.palette import COLOURS

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Chart = dict[str, Any]
Row = dict[str, Any]

# In pixels. At 96 to the inch, the width is that of a two-column page, and the type is 9 pt.
WIDTH, FONT_SIZE, LINE_HEIGHT, LETTER_WIDTH = 680, 12, 15, 7.4
MARGIN = {"l": 70, "r": 14, "t": 6, "b": 48}
FILL_SCALE: Row = {"range": [-2, 102], "dtick": 25}
LEGEND_HEIGHT = 30
LEGEND = {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top", "traceorder": "normal"}


def plain(text: object) -> str:
    """Plotly reads tags and templates in its labels, so names from the data go through this."""
    return re.sub("[&<>%$]", lambda found: f"&#{ord(found[0])};", str(text))


def wrapped(text: str, width_px: float) -> str:
    return "<br>".join(map(plain, textwrap.wrap(text, int(width_px / LETTER_WIDTH))))


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


def clock(hours: float) -> str:
    return "{:02}:{:02}".format(*divmod(round(60 * hours), 60))


def axis(title: str | None = None, **options: Any) -> Row:
    look = {"automargin": True, "gridcolor": COLOURS["rule"], "zerolinecolor": COLOURS["faint"]}
    named = {"title": {"text": title, "standoff": 8, "font": {"size": FONT_SIZE - 1}}} if title else {}
    return look | {"fixedrange": True, "ticks": "", "ticklabelstandoff": 4} | named | options


def hour_axis(**options: Any) -> Row:
    ticks = [0, 6, 12, 18]
    labels = {"tickvals": ticks, "ticktext": list(map(clock, ticks)), "tickangle": 0}
    return axis(range=[0, 24], zeroline=False) | labels | options


def fill_title(is_own_range: bool) -> str:
    return "Bikes (% of own range)" if is_own_range else "Fill (% of docks)"


def line(x: Iterable[Any], y: Iterable[Any], colour: str, width: float = 2, dash: str = "solid") -> Row:
    look = {"color": colour, "width": width, "dash": dash}
    return {"type": "scatter", "mode": "lines", "x": list(x), "y": list(y), "line": look, "showlegend": False}


def band(x: Sequence[Any], low: Sequence[float], high: Sequence[float], colour: str) -> Row:
    outline = line([*x, *reversed(x)], [*high, *reversed(low)], colour, width=0)
    return outline | {"fill": "toself", "fillcolor": translucent(colour, 0.18), "hoverinfo": "skip"}


def legend_entry(name: str, trace: Row) -> Row:
    """A trace that stands only in the legend, for a style that several panels share."""
    return trace | {"x": [None], "y": [None], "name": name, "showlegend": True}


def panels(
    charts: Sequence[tuple[str, Chart]],
    columns: int = 3,
    panel_height: int = 140,
    y_title: str | None = None,
    shares_y: bool = True,
    tick_lines: int = 1,
) -> Chart:
    """Titled charts in a grid. With `shares_y`, they have one scale, which is labelled only on the left."""
    columns = math.ceil(len(charts) / math.ceil(len(charts) / columns))
    rows, inner_width = math.ceil(len(charts) / columns), WIDTH - MARGIN["l"] - MARGIN["r"]
    has_x_title = any("title" in chart["layout"]["xaxis"] for _, chart in charts)
    across, down = 16 if shares_y else 56, (41 if has_x_title else 19) + LINE_HEIGHT * tick_lines
    width = (inner_width - across * (columns - 1)) / columns
    titles = [f"<b>{wrapped(title, width)}</b>" for title, _ in charts]
    title_height = 8 + LINE_HEIGHT * max(title.count("<br>") + 1 for title in titles)
    inner_height = rows * (title_height + panel_height + down) - down

    data: list[Row] = []
    layout: Row = {"annotations": [], "shapes": []}
    for number, (title, (_, chart)) in enumerate(zip(titles, charts, strict=True)):
        row, column = divmod(number, columns)
        left = column * (width + across) / inner_width
        top = 1 - (title_height + row * (title_height + panel_height + down)) / inner_height
        suffix = str(number + 1) if number else ""
        x, y, own = f"x{suffix}", f"y{suffix}", chart["layout"]
        shared = {"matches": "y", "showticklabels": not column} if shares_y and number else {}
        data += [trace | {"xaxis": x, "yaxis": y} for trace in chart["data"]]
        layout[f"xaxis{suffix}"] = own["xaxis"] | {
            "anchor": y,
            "domain": [left, min(left + width / inner_width, 1)],
        }
        domain = [max(top - panel_height / inner_height, 0), top]
        layout[f"yaxis{suffix}"] = own["yaxis"] | {"anchor": x, "domain": domain} | shared
        layout["shapes"] += [shape | {"xref": x, "yref": f"{y} domain"} for shape in own.get("shapes", [])]
        layout["annotations"].append(_label(title, left, top, xanchor="left", yanchor="bottom", yshift=3))
    if y_title:
        middle = 0.5 - title_height / inner_height / 2
        text = wrapped(y_title, max(inner_height, 190))
        layout["annotations"].append(_label(text, 0, middle, textangle=-90, xanchor="right", xshift=-40))
    has_legend = any(trace.get("showlegend") for trace in data)
    margin = MARGIN | {"t": MARGIN["t"] + LEGEND_HEIGHT * has_legend, "b": down - 4}
    size = {"margin": margin, "height": inner_height + margin["t"] + margin["b"], "showlegend": has_legend}
    return {"data": data, "layout": layout | size}


def _label(text: str, x: float, y: float, **options: Any) -> Row:
    place = {"x": x, "y": y, "xref": "paper", "yref": "paper", "yanchor": "middle"}
    align = "center" if "textangle" in options else "left"
    return {"text": text, "showarrow": False, "align": align} | place | options


def paper_figure(chart: Chart, **layout: Any) -> "Figure":
    """A chart as a Plotly figure for print: on white, without a title, and as wide as a page."""
    from plotly.graph_objects import Figure

    font = {"family": "Helvetica, Arial, sans-serif", "size": FONT_SIZE, "color": COLOURS["ink"]}
    axes = {"tickfont": {"size": FONT_SIZE - 1}}
    look = {"font": font, "paper_bgcolor": "white", "plot_bgcolor": "white", "xaxis": axes, "yaxis": axes}
    defaults = {"width": WIDTH, "height": 340, "margin": MARGIN, "legend": LEGEND, "showlegend": False}
    figure = Figure(chart["data"], {"template": {"layout": look}} | defaults | chart["layout"] | layout)
    return figure.update_xaxes(fixedrange=False).update_yaxes(fixedrange=False)
