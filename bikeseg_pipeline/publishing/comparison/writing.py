"""A comparison in words, and as published files."""

from collections.abc import Iterator
from pathlib import Path

import duckdb

from bikeseg_pipeline.figures import palette
from bikeseg_pipeline.preparation.stations.labels import station_labels
from bikeseg_pipeline.publishing import files
from bikeseg_pipeline.publishing.comparison.reading import Comparison
from bikeseg_pipeline.publishing.index import write_index
from bikeseg_pipeline.publishing.report import SHELL, page_templates
from bikeseg_pipeline.report.wording import count, period
from bikeseg_pipeline.spreadsheets import write_csv
from bikeseg_pipeline.warehouse.locks import holding

MEASURES = {
    "docked_bikes": ("Fleet", "docked bikes"),
    "stations_in_service": ("Fleet", "stations in service"),
    "trips": ("Activity", "trips a day"),
    "stations_with_trips": ("Activity", "stations with trips on a day"),
    "bike_changes": ("Activity", "bikes that stations gain or lose from hour to hour, a day"),
    "minutes_empty": ("Outages", "minutes a day that a station is empty"),
    "minutes_full": ("Outages", "minutes a day that a station is full"),
}

Line = tuple[str, str]
"""A topic and what is said of it."""


def network_lines(comparison: Comparison) -> list[Line]:
    """Topics with a clear change come first."""
    rows = comparison.measures.set_index("measure").to_dict("index")
    clear = {MEASURES[measure][0] for measure, row in rows.items() if row["is_clear"]}
    lines = []
    for measure, (topic, what) in MEASURES.items():
        if row := rows.get(measure):
            share = f" ({100 * row['change_share']:+z,.0f} %)" if row["before"] else ""
            remark = "" if row["is_clear"] else "; no clear change"
            lines.append(
                (topic, f"{_figure(row['before'])} to {_figure(row['after'])} {what}{share}{remark}")
            )
    return sorted(lines, key=lambda line: line[0] not in clear)


def station_summary(comparison: Comparison) -> str:
    if comparison.stations is None:
        return "not compared, as one analysis has only readings and the other only trips"
    counts = comparison.stations["status"].value_counts()
    changed, compared = counts.get("changed", 0), counts.get("changed", 0) + counts.get("unchanged", 0)
    first = f"{changed:,} of {compared:,} changed by more than they vary within a period"
    others = {"new": "new", "gone": "gone", "too little data": "with too few days to judge"}
    rest = [f"{counts[status]:,} {words}" for status, words in others.items() if status in counts]
    return "; ".join([first] * bool(compared) + rest)


def station_lines(comparison: Comparison) -> Iterator[tuple[str, str]]:
    """The name of each station that changed, came or went, and what became of it."""
    if (stations := comparison.stations) is not None:
        told = stations[stations["status"].isin(["changed", "new", "gone"])]
        labels = station_labels(dict(zip(stations["station_id"], stations["name"].fillna(""), strict=True)))
        yield from zip(
            told["station_id"].map(labels), told["description"].fillna(told["status"]), strict=True
        )


def period_lines(comparison: Comparison) -> list[Line]:
    return [
        (label, f"{name}: {count(len(days), 'day')}, {period(days)}")
        for label, name, days in zip(("Before", "After"), comparison.names, comparison.days, strict=True)
    ]


def publish(comparison: Comparison, network_folder: Path) -> Path:
    """Returns the page."""
    folder = network_folder / files.FOLDER / files.COMPARISONS / "_vs_".join(comparison.names)
    sheets = {"network_changes.csv": comparison.measures, "station_changes.csv": comparison.stations}
    sheets = {name: frame for name, frame in sheets.items() if frame is not None}
    page = (
        page_templates({})
        .get_template("comparison.html")
        .render(
            comparison=comparison,
            periods=period_lines(comparison),
            measures=network_lines(comparison),
            summary=station_summary(comparison),
            stations=list(station_lines(comparison)),
            colours=palette.COLOURS,
            style=(SHELL / "page.css").read_text(encoding="utf-8"),
        )
    )
    with (
        holding(network_folder / "compare.lock", "the comparisons"),
        files.replacing(folder, [files.REPORT, *sheets], folder.parent) as draft,
        duckdb.connect() as connection,
    ):
        (draft / files.REPORT).write_text(page, encoding="utf-8")
        for name, frame in sheets.items():
            write_csv(connection.from_df(frame.round(4)), draft / name)
    write_index(network_folder / files.FOLDER, network_folder.name)
    return folder / files.REPORT


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}"
