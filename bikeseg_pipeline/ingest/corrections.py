"""What a file's new version does to the rows of its earlier ones. They are set aside, never deleted.

A version that corrects an earlier one replaces it whole. Any other, such as the next month, the next poll
or a rolling week, replaces only the time that it covers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from bikeseg_pipeline.ingest.tables import FILE_VERSIONS, RAW_TABLES
from bikeseg_pipeline.ordinary_days import LEAST_SHARE, ordinary_days, stretches
from bikeseg_pipeline.warehouse.query import Query, days_table, query, sql_files
from bikeseg_pipeline.warehouse.session import Session

# For each kind of file: the series that a row belongs to, its time, and what else it says.
TIMELINES = {
    "status": ("concat_ws(' ', station_id, source_id)", "time", "hash(bikes, fill)"),
    "trips": ("''", "started_at", "hash(start_station_id, end_station_id, rider_id, ended_at - started_at)"),
    "weather": ("''", "time", "hash(temperature_c, precipitation_mm, wind_speed_ms)"),
    "stations": ("''", "coalesce(day, DATE '1970-01-01')::TIMESTAMPTZ", "0"),
}
UNDATED = ("''", "TIMESTAMPTZ '1970-01-01'", "0")
MOST = 0.5
CLEARLY_MORE = 0.25
STRAY_STRETCH_DAYS = 2
AMONG = "file_id IN (SELECT unnest($file_ids::INTEGER[]))"

sql = sql_files(__package__)


@dataclass(frozen=True)
class Version:
    """Some files of one kind, with those of their rows that still count."""

    session: Session
    kind: str
    file_ids: Sequence[int]

    @property
    def rows(self) -> Query:
        series, time, content = TIMELINES.get(self.kind, UNDATED)
        table = RAW_TABLES[self.kind].stored_in[0]
        return query(
            f"SELECT file_id, row_number, {series} AS series, epoch_us({time}) AS time,"
            f" {'day' if table.is_daily else f'({time})::DATE'} AS day, {content} AS content"
            f" FROM {table.name} WHERE replaced_by IS NULL AND {AMONG}",
            file_ids=self.file_ids,
        )

    @cached_property
    def days(self) -> list[date]:
        """The days that it really covers: neither those with few rows, nor a day or two far from the rest."""
        sizes = dict(self.session.rows("SELECT day, count(*) FROM $rows GROUP BY day", rows=self.rows))
        enough = LEAST_SHARE * sum(sizes.values())
        found = stretches(ordinary_days(sizes))
        real = [s for s in found if len(s) > STRAY_STRETCH_DAYS or sum(map(sizes.__getitem__, s)) >= enough]
        return [day for stretch in real or found for day in stretch]

    @property
    def body(self) -> Query:
        """Its rows on those days."""
        return query("FROM $rows WHERE day IN (FROM $days)", rows=self.rows, days=days_table(self.days))


def set_aside_replaced_rows(session: Session, first_file_id: int) -> None:
    """Compare each version from `first_file_id` on with the earlier versions of its path."""
    for load_id, kind, file_ids, earlier in session.rows(sql("new_versions", first_file_id=first_file_id)):
        new = Version(session, kind, file_ids)
        if new.days:
            _replace(new, load_id, Version(session, kind, earlier))


def restore_rows_replaced_by(session: Session, load_ids: Sequence[int]) -> None:
    """Undo what some versions set aside, now that they are withdrawn. What they corrected stays so."""
    for table in RAW_TABLES.values():
        session.update(
            table.stored_in[0],
            "replaced_by = NULL",
            "replaced_by IN (SELECT unnest($load_ids::INTEGER[]))"
            " AND file_id IN (SELECT file_id FROM file_versions WHERE NOT is_corrected)",
            load_ids=load_ids,
        )


def _replace(new: Version, load_id: int, earlier: Version) -> None:
    session, table = new.session, RAW_TABLES[new.kind].stored_in[0]
    covered = sql("covered_rows", old=earlier.rows, new=new.body)
    for old_load_id, file_ids in session.rows(sql("versions_among", rows=covered, file_ids=earlier.file_ids)):
        others = Version(session, new.kind, sorted({*earlier.file_ids} - {*file_ids}))
        if _corrects(new, Version(session, new.kind, file_ids), others):
            session.update(FILE_VERSIONS, "is_corrected = true", AMONG, file_ids=file_ids)
            session.update(table, "replaced_by = $by", AMONG, by=load_id, file_ids=file_ids)
            restore_rows_replaced_by(session, [old_load_id])
    session.update(
        table,
        "replaced_by = $by",
        "(file_id, row_number) IN (SELECT (file_id, row_number) FROM $replaced)",
        by=load_id,
        replaced=session.arrow(sql("replaced_rows", covered=covered, new=new.body)),
    )


def _corrects(new: Version, old: Version, others: Version) -> bool:
    """Whether a version is the old one's days again, or the old one's rows with their times shifted."""
    session = new.session
    overlap = sql("covered_rows", old=old.body, new=new.body)
    (found,) = session.records(sql("compare_versions", old=old.body, new=new.body, overlap=overlap))
    if found["overlap_share"] < MOST:
        return False

    def recurring(rows: Query, shift: int) -> float:
        return session.value(sql("recurring_share", old=rows, new=new.body, shift=shift))

    if new.days[0] <= old.days[0] and old.days[-1] <= new.days[-1] and not found["moves_on"]:
        # A rolling file that has gained no row looks like a correction of its first rows.
        has_only_lost_its_start = (
            found["start_shift"] > 0 == found["end_shift"] and recurring(overlap, 0) == 1
        )
        return not (has_only_lost_its_start and session.rows("FROM $rows LIMIT 1", rows=others.rows))
    for shift in {found["start_shift"], found["end_shift"]} - {0}:
        # Where all days are alike, a rolling file also looks shifted, but only ever forward.
        is_earlier = found["start_shift"] < 0
        if recurring(old.body, shift) >= (
            MOST if is_earlier else max(MOST, recurring(overlap, 0) + CLEARLY_MORE)
        ):
            return True
    return False
