"""How a network's things are named in Dagster."""

from bikeseg_pipeline.warehouse.table import Table

NETWORK_TAG = "bikeseg/network"
ROUTINE = {"bikeseg/routine": "true"}
"""The tag of the runs that a live feed brings about all day long."""


def identifier(network: str, suffix: str) -> str:
    """A name that Dagster accepts for one of a network's jobs, ops or resources."""
    return f"{network.replace('-', '_')}_{suffix}"


def asset_key(network: str, table: Table) -> list[str]:
    return [network, table.name]
