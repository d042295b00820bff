"""How a network's things are named in Dagster."""

import os

from bikeseg_pipeline.warehouse.table import Table

NETWORK_TAG = "bikeseg/network"
ROUTINE = {"bikeseg/routine": "true"}
"""The tag of the runs that a live feed brings about all day long."""
REPORTS_URL = "BIKESEG_REPORTS_URL"
"""The variable that says where the published files are served."""


def identifier(network: str, suffix: str) -> str:
    """A name that Dagster accepts for one of a network's jobs, ops or resources."""
    return f"{network.replace('-', '_')}_{suffix}"


def asset_key(network: str, table: Table) -> list[str]:
    return [network, table.name]


def published_url(network: str) -> str | None:
    server = os.environ.get(REPORTS_URL)
    return f"{server.rstrip('/')}/{network}/" if server else None


def with_report_link(description: str, network: str) -> str:
    """Links belong to the definitions. In a stored event, one would outlive the server's port."""
    url = published_url(network)
    return (
        f"[Open the report]({url}report.html) · [All files]({url})\n\n{description}" if url else description
    )
