"""The lifecycle in the report. Beside the published counts, it uses only sizes that their audit knows."""

from datetime import timedelta
from itertools import groupby
from operator import itemgetter

from bikeseg_pipeline.report import wording
from bikeseg_pipeline.report.section import Row
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)

GROUPS = {
    "light": "Light riders",
    "excluded": "Others without a segment",
    "unsegmented": "Without a segment",
    "pooled": "Pooled",
}


def lifecycle_months(session: Session, months: int) -> list[Row]:
    """The latest months, oldest first."""
    rows = session.records(sql("report_lifecycle", months=months))
    return [_month(list(own)) for _, own in groupby(rows, itemgetter("month"))]


def withheld_months(session: Session, months: int) -> list[str]:
    """Those of the latest months that have riders, but no count that may be published."""
    latest = "FROM (SELECT month FROM rider_months ORDER BY month DESC LIMIT $months)"
    found = session.column(f"{latest} ANTI JOIN rider_lifecycle USING (month) ORDER BY month", months=months)
    return [wording.month(month) for month in found]


def _month(rows: list[Row]) -> Row:
    first, stages, riding = rows[0], dict[str, int](), dict[str, Row]()
    for row in rows:
        row["name"] = row["name"] or GROUPS[row["rider_group"]]
        stages[row["stage"]] = stages.get(row["stage"], 0) + row["riders"]
        if row["stage"] != "lapsed":
            riding.setdefault(row["name"], {})[row["stage"]] = row["riders"]
    month = {
        "name": wording.month(first["month"]),
        "before": wording.MONTHS[(first["month"] - timedelta(1)).month - 1],
        "is_first": not first["earlier_months"],
        "is_complete": first["is_complete_month"],
        "note": first["note"],
        "min_trips": first["min_trips"],
        "min_riders": first["min_riders"],
        "stages": stages,
        "riding": riding,
        "lapsed": [row for row in rows if row["stage"] == "lapsed"],
    }
    return month | {"sentence": _sentence(month)}


def _sentence(month: Row) -> str:
    stages, said = month["stages"], []
    if lapsed := stages.get("lapsed"):
        of_all = f"riders of {month['before']}"
        if "retained" in stages:
            everyone = lapsed + stages["retained"]
            of_all = f"{everyone:,} {of_all} ({wording.percent(lapsed / everyone)})"
        said.append(f"{lapsed:,} of the {of_all} did not ride in {month['name']}.")
        said += [
            f"Of those, {row['riders']:,} had made fewer than {wording.count(month['min_trips'], 'trip')}."
            for row in month["lapsed"]
            if row["rider_group"] == "light"
        ]
    told = {"new": "were seen for the first time", "returning": "were seen again after a gap"}
    if came := [f"{stages[stage]:,} {text}" for stage, text in told.items() if stage in stages]:
        said.append(f"Of the riders of {month['name']}, {', and '.join(came)}.")
    return " ".join(said)
