"""Prepares the data folder for services that start side by side. Compose runs it with `python -m`."""

import sys

from bikeseg_pipeline.defs.instance import instance_home
from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.project import Project


def prepare(project: Project) -> None:
    """Make Dagster's databases, since two processes that both find none would both try to."""
    for name in project.names():
        project.network(name)
    instance_home(project)


if __name__ == "__main__":
    try:
        prepare(Project.current())
    except BikesegError as error:
        sys.exit(f"Error: {error}")
    except PermissionError as error:
        sys.exit(f"Error: {error}. Set BIKESEG_UID and BIKESEG_GID to the owner of the data folder.")
