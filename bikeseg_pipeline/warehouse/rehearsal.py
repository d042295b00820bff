"""Running steps to see what they give, and keeping none of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from bikeseg_pipeline.warehouse.database import Warehouse
from bikeseg_pipeline.warehouse.session import Session


@dataclass(frozen=True)
class Rehearsal(Warehouse):
    """A warehouse whose every use shares one open transaction."""

    session: Session = field(kw_only=True)

    @contextmanager
    def _opened(self, read_only: bool, leave_open: bool = False) -> Iterator[Session]:
        yield self.session

    @contextmanager
    def transaction(self, leave_open: bool = False) -> Iterator[Session]:
        yield self.session


@contextmanager
def rehearsing(warehouse: Warehouse) -> Iterator[Rehearsal]:
    """All that is written inside is undone at the end."""
    with warehouse.transaction() as session:
        yield Rehearsal(warehouse.folder, warehouse.network, warehouse.tables, session=session)
        session.connection.rollback().begin()  # An empty one is left to commit.
