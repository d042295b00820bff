"""What Dagster loads: a graph for each network in the data folder's `bikeseg.toml`."""

import gc

from bikeseg_pipeline.defs.network import build_definitions
from bikeseg_pipeline.project import Project

# Dagster makes millions of objects that never die, and would spend much of its time looking for garbage.
gc.set_threshold(200_000)

_project = Project.current()
defs = build_definitions(_project, _project.names())
