"""One month's lifecycle: from the warehouse to the numerics, and back as rows."""

from datetime import date

import pandas as pd

from bikeseg_pipeline.analysis.riders.lifecycle import rider_lifecycle
from bikeseg_pipeline.analysis.riders.options import RiderOptions
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.step import Run

sql = sql_files(__package__)


def lifecycle_of(run: Run, month: date) -> pd.DataFrame | None:
    options = run.options(RiderOptions)
    with run.warehouse.reading() as session:
        if not (found := session.records("FROM $all WHERE day = $m", all=sql("lifecycle_months"), m=month)):
            return None
        moves = session.frame(sql("lifecycle_moves", month=month, min_trips=options.min_trips))
    (facts,) = found
    rows, withheld = rider_lifecycle(moves, options.min_riders, facts["is_complete"])
    is_segment = rows.group.astype(str).str.isdigit()
    return pd.DataFrame(
        {
            "month": month,
            "stage": rows.stage,
            "rider_group": rows.group.mask(is_segment, "segment"),
            "segment_id": rows.group.where(is_segment).astype("Int64"),
            "riders": rows.riders,
            "is_complete_month": facts["is_complete"],
            "earlier_months": facts["earlier_months"],
            "note": " ".join(_notes(facts, withheld)) or None,
        }
    )


def _notes(facts: dict, withheld: list[str]) -> list[str]:
    notes = []
    if not facts["earlier_months"]:
        notes.append(
            "The data begin in this month, so its riders count as new though they may have ridden before."
        )
    elif not facts["follows_complete_month"]:
        notes.append(
            "The month before is missing or incomplete, so some who rode in it may count as new or returning."
        )
    if not facts["is_complete"]:
        notes.append("The month is incomplete, so no one counts as lapsed.")
    if withheld:
        notes.append(f"Withheld to protect a small group: {', '.join(withheld)}.")
    return notes
