"""Renaming and redrawing the standing segments. Both change a setting, and then run the network."""

from bikeseg_pipeline.analysis.segments.options import SegmentOptions
from bikeseg_pipeline.cli.running import run_network
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.project import Project
from bikeseg_pipeline.results.segments.standing import read_model
from bikeseg_pipeline.warehouse.step import Run


def rename_segment(project: Project, network: str, segment: int, name: str) -> None:
    warehouse = project.existing_warehouse(network)
    names = Run(warehouse).options(SegmentOptions).names
    with warehouse.reading() as session:
        standing = read_model(session).names
    if segment not in standing and (name or segment not in names):
        known = "; ".join(f"{each} ({names.get(each, text)})" for each, text in sorted(standing.items()))
        raise BikesegError(f"{network} has no segment {segment}. It has {known or 'none yet'}.")
    # The name of a segment that has ended is free for another.
    others = {each: text for each, text in names.items() if each in standing or text != name}
    project.add(network, segments={"names": {str(k): v for k, v in (others | {segment: name}).items() if v}})
    run_network(project, network)


def redraw_segments(project: Project, network: str) -> None:
    options = Run(project.existing_warehouse(network)).options(SegmentOptions)
    project.add(network, segments={"redraws": options.redraws + 1})
    run_network(project, network)
