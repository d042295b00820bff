"""What Dagster loads: a graph for each network in the data folder's `bikeseg.toml`."""

from bikeseg_pipeline.defs.network import build_definitions
from bikeseg_pipeline.project import Project

_project = Project.current()
defs = build_definitions(_project, _project.names())
