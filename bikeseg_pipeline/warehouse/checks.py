"""Checks. A check is a query for the rows that are wrong, and its verdict shows the first of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from bikeseg_pipeline.errors import BikesegError
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.warehouse.query import Query, on_days, query
from bikeseg_pipeline.warehouse.session import Session
from bikeseg_pipeline.warehouse.table import Table

FAILING_ROWS_SHOWN = 20


@dataclass(frozen=True, eq=False)
class Check:
    name: str
    table: Table
    description: str
    complaint: str
    """What is wrong and what to do, with the first failing row's columns in braces."""
    failing_rows: Query | str
    """It may read `$checked`, which is the table or its rows just written, and any setting by its name."""
    is_error: bool = False
    """An error stops the run and undoes the step. Anything else is a warning about the data."""

    @property
    def settings(self) -> set[str]:
        return query(self.failing_rows).parameters - {"checked"}

    def evaluate(self, session: Session, network: Network, days: Sequence[date] | None = None) -> "Verdict":
        checked = Query(f"FROM {self.table.name}")
        if days and self.table.is_daily:
            checked = query("FROM $all WHERE $on_days", all=checked, on_days=on_days(days))
        failing, known = query(self.failing_rows), {"checked": checked, **dict(network)}
        failing = failing.bind(**{name: known[name] for name in failing.parameters})
        if not (count := session.value("SELECT count(*) FROM $failing", failing=failing)):
            return Verdict(self.table.name, self.name)
        first_rows = preview(session, failing, self.table, FAILING_ROWS_SHOWN)
        complaint = self.complaint.format_map(defaultdict(lambda: "withheld", *first_rows[:1]))
        more = f" ({count - 1:,} more)" * (count > 1)
        return Verdict(self.table.name, self.name, count, complaint + more, first_rows)

    def enforce(self, session: Session, network: Network, days: Sequence[date] | None = None) -> "Verdict":
        """The verdict, unless it is an error."""
        verdict = self.evaluate(session, network, days)
        if verdict.failing_rows and self.is_error:
            raise CheckFailed(self, verdict)
        return verdict


@dataclass(frozen=True)
class Verdict:
    table_name: str
    name: str
    failing_rows: int = 0
    complaint: str | None = None
    first_rows: Sequence[dict[str, str | None]] = ()


class CheckFailed(BikesegError):
    def __init__(self, check: Check, verdict: Verdict) -> None:
        super().__init__(
            f"The check {verdict.name} failed, and the last results are kept. {verdict.complaint}"
        )
        self.check, self.verdict = check, verdict


def checks_of(tables: Sequence[Table]) -> Iterator[Check]:
    """The check that follows from each table's declaration."""
    for table in tables:
        # Raw rows are checked once they are cleaned, and a view's rows in their tables.
        if table.name.startswith("raw_") or table.view or table.is_internal:
            continue
        faults = []
        if table.key:
            key = ", ".join(f'"{name}"' for name in table.key)
            repeated = table.repeated_keys or Query(
                f"SELECT {key} FROM $checked GROUP BY ALL HAVING count(*) > 1"
            )
            faults.append(f"SELECT 'repeated key' AS fault, * FROM ({repeated.text})")
        if limited := [column for column in table.columns if column.valid]:
            cases = " ".join(
                f"WHEN NOT (\"{c.name}\" {c.valid}) THEN '{c.name} out of range'" for c in limited
            )
            faults.append(f"FROM (SELECT CASE {cases} END AS fault, * FROM $checked) WHERE fault NOT NULL")
        if faults:
            yield Check(
                "keys_and_ranges",
                table,
                "No key is repeated, and every value is in its column's range.",
                f"{table.name}: {{fault}}. This is a fault of bikeseg's.",
                " UNION ALL BY NAME ".join(f"({fault})" for fault in faults),
                is_error=True,
            )


def preview(session: Session, rows: Query, table: Table, limit: int) -> list[dict[str, str | None]]:
    """The first rows of a query about `table`, as text. Rows about a rider are withheld."""
    is_shown = "true"
    if table.is_about_riders:
        names = session.relation("FROM $rows LIMIT 0", rows=rows).columns
        is_shown = "rider_id IS NULL" if "rider_id" in names else "false"
    return session.records(
        f"SELECT left(COLUMNS(*)::VARCHAR, 400) FROM (FROM $rows WHERE {is_shown} LIMIT {limit})", rows=rows
    )
