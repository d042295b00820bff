"""Which stored model the standing segments go on from, and what is stored after them."""

import json
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from bikeseg_pipeline.analysis.days.options import DayOptions
from bikeseg_pipeline.analysis.segments.options import SegmentOptions
from bikeseg_pipeline.results.segments.tables import SEGMENT_MODEL_INPUTS, SEGMENT_MODELS
from bikeseg_pipeline.warehouse.query import Query, sql_files
from bikeseg_pipeline.warehouse.session import Rows, Session
from bikeseg_pipeline.warehouse.step import Run
from bikeseg_pipeline.warehouse.table import Table

if TYPE_CHECKING:
    import pyarrow as pa

    from bikeseg_pipeline.analysis.segments.model import SegmentModel

sql = sql_files(__package__)

STORED = sql("stored_models")
# These settings have no bearing on which station is in which segment.
COSMETIC = {"names", "also_try"}


@dataclass(frozen=True)
class Start:
    """From which revision to go on, in which mode of `segment_stations`, and what the history will say."""

    revision: int | None
    mode: Literal["fit", "update", "keep"]
    reason: str


@dataclass(frozen=True)
class Revision:
    """A stored model. That of release 0.1.0 has no settings, digest or reason."""

    number: int
    settings: str | None
    data_digest: str | None
    reason: str | None
    is_intact: bool


@dataclass(frozen=True)
class StoredModels:
    """The stored models, judged against a run's settings and the period's data. Use it within the session."""

    session: Session
    run: Run
    signal: str
    first_day: date
    last_day: date

    def start(self) -> Start:
        if not self._revisions:
            return Start(None, "fit", "first fit")
        latest = self._revisions[0]
        if self._is_repeated(latest):
            return Start(latest.number, "keep", latest.reason or "update")
        reason = self._reason(latest)
        if repeated := next(filter(self._is_repeated, self._revisions), None):
            # Data or settings are back to what they were, and so are the segments.
            return Start(repeated.number, "keep", "corrected data" if reason == "update" else reason)
        if valid := next(filter(self._is_valid, self._revisions), None):
            return Start(valid.number, "update", reason)
        return Start(latest.number, "fit", reason)

    def tables_after(self) -> dict[Table, Rows]:
        """The models, with the one that the result tables hold, and the checksums to judge them by next."""
        is_new = not (self._revisions and self._is_repeated(self._revisions[0]))
        models = sql(
            "models_to_keep",
            stored=STORED,
            valid=[each.number for each in self._revisions if self._is_valid(each)],
            is_new=is_new,
            settings=self._settings,
            data_digest=self._data_digest,
        )
        return {SEGMENT_MODELS: self.session.arrow(models), SEGMENT_MODEL_INPUTS: self._checksums}

    def _reason(self, latest: Revision) -> str:
        now = json.loads(self._settings)
        before = json.loads(latest.settings) if latest.settings else now | {"redraws": None}
        if before.get("redraws") != now.get("redraws"):
            return "request"
        if latest.settings and before != now:
            return "new settings"
        return "update" if latest.is_intact else "corrected data"

    def _is_repeated(self, revision: Revision) -> bool:
        return (revision.settings, revision.data_digest) == (self._settings, self._data_digest)

    def _is_valid(self, revision: Revision) -> bool:
        if revision.settings is None:  # Release 0.1.0 did not record them, so its model serves for one run.
            return (
                revision.is_intact
                and len(self._revisions) == 1
                and not self.run.options(SegmentOptions).redraws
            )
        return revision.is_intact and revision.settings == self._settings

    @cached_property
    def _settings(self) -> str:
        """Only those that differ from the defaults, so that an upgrade which adds one redraws nothing."""
        own = self.run.options(SegmentOptions).model_dump(exclude=COSMETIC, exclude_defaults=True)
        others = {
            "signal": self.signal,
            "from_day": self.run.settings.from_day,
            "find_unusual": self.run.options(DayOptions).find_unusual,
        }
        return json.dumps(own | others, default=str, sort_keys=True)

    @cached_property
    def _checksums(self) -> "pa.Table":
        days = self.run.options(DayOptions)
        earliest = self.session.value("SELECT min(first_day) FROM segment_models WHERE is_valid")
        checksums = sql(
            "station_day_checksums",
            is_fill=self.signal == "fill",
            first_day=min(self.first_day, earliest or date.max),
            last_day=self.last_day,
            excluded=days.exclude,
            included=days.include,
        )
        return self.session.arrow(checksums)

    @cached_property
    def _data_digest(self) -> str:
        return self.session.digest("FROM $rows SEMI JOIN analysis_days USING (day)", rows=self._checksums)

    @cached_property
    def _revisions(self) -> list[Revision]:
        """The newest first."""
        before = sql("with_current_ids", rows=Query("FROM segment_model_inputs"))
        judged = sql(
            "judged_models", models=STORED, before=before, now=self._checksums, last_day=self.last_day
        )
        return [Revision(*row) for row in self.session.rows(judged)]


def read_model(session: Session, revision: int | None = None) -> "SegmentModel":
    """A stored model, or else the latest. Before the first, it has no stations."""
    from bikeseg_pipeline.analysis.segments.model import SegmentModel

    rows = session.rows(
        "SELECT station_id, segment_id, name FROM $models"
        " QUALIFY revision = coalesce($revision, max(revision) OVER ()) ORDER BY ALL",
        models=sql("with_current_ids", rows=STORED),
        revision=revision,
    )
    return SegmentModel(
        {station: segment for station, segment, _ in rows},
        {segment: name for _, segment, name in rows},
        session.value("SELECT coalesce(max(to_segment_id), 0) FROM segment_history"),
    )
