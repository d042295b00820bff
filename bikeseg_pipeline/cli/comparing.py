"""The command that compares two saved analyses."""

from bikeseg_pipeline.cli.summary import print_lines
from bikeseg_pipeline.project import Project
from bikeseg_pipeline.publishing.comparison import reading, writing

STATIONS_PRINTED = 15


def print_comparison(project: Project, network: str, before: str, after: str) -> None:
    folder = project.warehouse(network).folder
    comparison = reading.compare(folder, before, after)
    page = writing.publish(comparison, folder)
    stations = [f"{name}: {change}" for name, change in writing.station_lines(comparison)]
    if (more := len(stations) - STATIONS_PRINTED) > 0:
        stations[STATIONS_PRINTED:] = [f"and {more:,} more"]
    print_lines(
        [
            *writing.network_lines(comparison),
            *(("Stations", line) for line in (writing.station_summary(comparison), *stations)),
            *writing.period_lines(comparison),
        ]
    )
    print(f"\nComparison: {page}")
