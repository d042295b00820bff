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
HOUR = 3_600_000_000  # Times are microseconds here.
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
        end_time = "coalesce(ended_at, started_at)" if self.kind == "trips" else time
        return query(
            f"SELECT file_id, row_number, {series} AS series, epoch_us({time}) AS time,"
            f" epoch_us({end_time}) AS end_time,"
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

    def covering(self, old: Query) -> tuple[Query, Query]:
        """The spans of time in which it takes over from some older rows, and those of them that lie there."""
        spans = query("FROM $found", found=self.session.arrow(sql("covered_spans", old=old, new=self.body)))
        return spans, sql("covered_rows", old=old, spans=spans, days=days_table(self.days))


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

    def set_aside(rows: Query) -> None:
        among_them = "(file_id, row_number) IN (SELECT (file_id, row_number) FROM $rows)"
        session.update(table, "replaced_by = $by", among_them, by=load_id, rows=session.arrow(rows))

    (_, covered), misdated = new.covering(earlier.rows), _misdated(new, earlier)
    touched = query(
        "SELECT file_id FROM $covered UNION SELECT file_id FROM $misdated", covered=covered, misdated=misdated
    )
    versions = session.rows(sql("versions_among", rows=touched, file_ids=earlier.file_ids))
    set_aside(misdated)
    for old_load_id, file_ids in versions:
        old = Version(session, new.kind, file_ids)
        others = Version(session, new.kind, sorted({*earlier.file_ids} - {*file_ids}))
        if not old.days or _corrects(new, old, others):
            session.update(FILE_VERSIONS, "is_corrected = true", AMONG, file_ids=file_ids)
            session.update(table, "replaced_by = $by", AMONG, by=load_id, file_ids=file_ids)
            restore_rows_replaced_by(session, [old_load_id])
    set_aside(misdated)  # Once more, for rows that have just been restored.
    set_aside(sql("replaced_rows", covered=new.covering(earlier.rows)[1], new=new.body))


def _misdated(new: Version, earlier: Version) -> Query:
    """Earlier rows that had the wrong year, or the day for the month."""
    own = set(new.session.column("SELECT DISTINCT day FROM $rows", rows=new.rows))
    table, dates = RAW_TABLES[new.kind].stored_in[0], {frozenset((day.month, day.day)) for day in own}
    stored = "SELECT day FROM table_versions WHERE table_name = $name AND day NOT NULL"
    others = set(new.session.column(stored, name=table.name)) - own
    suspects = days_table(day for day in others if frozenset((day.month, day.day)) in dates)
    old = query("FROM $rows WHERE day IN (FROM $days)", rows=earlier.rows, days=suspects)
    return sql("misdated_rows", old=old, new=new.rows)


def _corrects(new: Version, old: Version, others: Version) -> bool:
    """Whether a version is the old one's days again, or the old one's rows with their times shifted."""
    session = new.session
    spans, overlap = new.covering(old.body)
    (found,) = session.records(sql("compare_versions", old=old.body, spans=spans, overlap=overlap))
    start_shift, end_shift, overlaps_most = (
        found["start_shift"],
        found["end_shift"],
        found["overlap_share"] >= MOST,
    )

    def recurring(rows: Query, shift: int) -> float:
        return session.value(sql("recurring_share", old=rows, new=new.body, shift=shift)) or 0

    # At night, only a few stations of a poll may have reported again.
    moves_on = found["share_moving_on"] > (MOST if len(old.days) > STRAY_STRETCH_DAYS else 0)
    if overlaps_most and not moves_on and new.days[0] <= old.days[0] and old.days[-1] <= new.days[-1]:
        # A rolling file that has gained no row looks like a correction of its first rows.
        has_only_lost_its_start = start_shift > 0 == end_shift and recurring(overlap, 0) == 1
        return not (has_only_lost_its_start and session.rows("FROM $rows LIMIT 1", rows=others.rows))

    whole_hours = (round(shift / HOUR) * HOUR for shift in (start_shift, end_shift))
    commonest = session.column(sql("commonest_shift", old=old.body, new=new.body))
    for shift in {start_shift, end_shift, *whole_hours, *commonest} - {0}:
        # Where all days are alike, a rolling file also looks shifted, but only ever forward.
        needed = MOST if start_shift < 0 and shift < 0 else max(MOST, recurring(overlap, 0) + CLEARLY_MORE)
        if (overlaps_most or abs(shift) < 24 * HOUR) and recurring(old.body, shift) >= needed:
            return True
    return False
