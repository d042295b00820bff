"""Charts of biclusters and their patterns."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from bikeseg_pipeline.figures.palette import BICLUSTER_TYPES, COLOURS, GREY, MOSAIC_TYPES
from bikeseg_pipeline.figures.style import (
    FILL_SCALE,
    Chart,
    Row,
    axis,
    fill_title,
    hour_axis,
    legend_entry,
    line,
    panels,
    plain,
)

OUTCOMES = {
    "biclusters": "Biclusters found",
    "unassigned_share": "Station days in none",
    "summed_h": "Sum of H-scores",
}


def patterns(rows: Sequence[Row], signal: str, is_own_range: bool) -> Chart:
    """Of the rows of `bicluster_patterns`. Under flow each has its own scale, as their sizes differ."""
    # Flow has some room either side of 0, lest a steady pattern's noise look like a peak.
    scale: Row = (
        FILL_SCALE if signal == "fill" else {"nticks": 5, "autorangeoptions": {"include": [-0.5, 0.5]}}
    )
    factor = 100 if signal == "fill" else 1
    charts = []
    for row in rows:
        colour = BICLUSTER_TYPES.get(row["pattern_type"], GREY)
        curve = line(np.arange(24) + 0.5, factor * np.array(row["template"], float), colour)
        title = f"{row['name']} ({100 * row['curve_share']:.2g}\u00a0%\u00a0of\u00a0curves)"
        charts.append((title, {"data": [curve], "layout": {"xaxis": hour_axis(), "yaxis": axis(**scale)}}))
    unit = fill_title(is_own_range) if signal == "fill" else "Net arrivals an hour (bikes)"
    return panels(charts, panel_height=100, y_title=unit, shares_y=signal == "fill")


def templates(curves: Sequence[np.ndarray], means: np.ndarray, titles: Sequence[str]) -> Chart:
    """For each bicluster, some of its `curves` (curves, T) behind its template."""
    steps, charts = range(means.shape[1]), []
    for members, mean, title in zip(curves, means, titles, strict=True):
        broken = np.pad(members, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
        thin = line([*steps, None] * len(members), broken, COLOURS["faint"], 0.6) | {"hoverinfo": "skip"}
        layout = {"xaxis": axis("Step", zeroline=False), "yaxis": axis(nticks=5, zeroline=False)}
        charts.append((title, {"data": [thin, line(steps, mean, COLOURS["ink"])], "layout": layout}))
    return panels(charts, panel_height=110)


def mosaic(ids: np.ndarray, types: Sequence[str], stations: Sequence[Any], days: Sequence[str]) -> Chart:
    """`ids` (stations, days) are 0 in no bicluster and NaN where unknown. `types` begin at id 1."""
    type_of, is_known = np.array(["in no bicluster", *types]), ~np.isnan(ids)
    cell_types = type_of[ids[is_known].astype(int)]
    names = [name for name, _ in Counter(cell_types.tolist()).most_common()]
    shades = np.full(ids.shape, np.nan)
    shades[is_known] = (cell_types[:, None] == names).argmax(axis=1)
    # Stations go by the type that they show most, so that blocks form.
    tallies = (shades[:, :, None] == np.arange(len(names))).sum(axis=1)
    order = np.lexsort((-tallies.max(axis=1), tallies.argmax(axis=1)))
    colours = [MOSAIC_TYPES.get(name, COLOURS["muted"]) for name in names]
    heatmap = {
        "type": "heatmap",
        "x": list(days),
        "y": [plain(stations[row]) for row in order],
        "z": shades[order],
        "zmin": -0.5,
        "zmax": len(names) - 0.5,
        "colorscale": [
            [(n + end) / len(names), colour] for n, colour in enumerate(colours) for end in (0, 1)
        ],
        "showscale": False,
        "hoverinfo": "x+y",
    }
    entries = [
        legend_entry(name.capitalize(), {"type": "scatter", "mode": "markers", "marker": marker})
        for name, colour in zip(names, colours, strict=True)
        for marker in [{"symbol": "square", "size": 12, "color": colour}]
    ]
    layout = {
        "xaxis": axis(type="date", tickformat="%-d %b<br>%Y", ticks="outside", showgrid=False),
        "yaxis": axis(
            "Stations", type="category", autorange="reversed", showticklabels=False, showgrid=False
        ),
        "legend": {"x": 1.01, "y": 1},
        "showlegend": True,
        "height": 460,
    }
    return {"data": [heatmap, *entries], "layout": layout}


def sweep(rows: Sequence[Row], delta: float, outcome: str) -> Chart:
    """One of the OUTCOMES of the rows of `delta_sweep`, with a dotted line at the `delta` that was used."""
    factor, suffix = (100, " %") if outcome == "unassigned_share" else (1, "")
    trace = line([row["delta"] for row in rows], [factor * row[outcome] for row in rows], COLOURS["ink"], 1.5)
    hover = f"Delta %{{x:.3~r}}: %{{y:.3~r}}{suffix}<extra></extra>"
    dotted = {"color": COLOURS["muted"], "width": 1.5, "dash": "dot"}
    layout = {
        "xaxis": axis("Delta", nticks=5, rangemode="tozero", showgrid=False, tickformat="~r", tickangle=0),
        "yaxis": axis(ticksuffix=suffix, nticks=5, rangemode="tozero"),
        "shapes": [
            {"type": "line", "x0": delta, "x1": delta, "yref": "paper", "y0": 0, "y1": 1, "line": dotted}
        ],
    }
    return {
        "data": [trace | {"mode": "lines+markers", "marker": {"size": 5}, "hovertemplate": hover}],
        "layout": layout,
    }
