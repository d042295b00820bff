"""How an answer declares what its pages in Dagster show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from markupsafe import Markup

from bikeseg_pipeline.warehouse.table import Table

PICTURES = 9
UNITS = {"fill": "the share of docks with a bike", "flow": "net arrivals an hour, as a share of daily trips"}


@dataclass(frozen=True)
class Showcase:
    tables: Sequence[Table]
    pictures: Sequence[tuple[str, Markup]]
    """Sketches, each with its title."""
    caption: str
    """It is Markdown, so no name from the data may go into it."""
    summary: str
    """A query on the first of the tables."""
    facts: Mapping[str, str] = field(default_factory=dict)
