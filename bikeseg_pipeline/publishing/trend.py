"""The period's last week against the week before, judged as two saved analyses would be."""

import pandas as pd

from bikeseg_pipeline.analysis.period_changes import network_changes
from bikeseg_pipeline.report import wording
from bikeseg_pipeline.report.section import Row
from bikeseg_pipeline.warehouse.query import query, sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(f"{__package__}.comparison")

SHOWN, DAY_MINUTES = 3, 24 * 60
# The first that the data allows are shown.
MEASURES = {
    "trips": "Trips a day",
    "minutes_empty": "Time empty",
    "docked_bikes": "Docked bikes",
    "stations_in_service": "Stations open",
    "stations_with_trips": "Stations used",
}


def weekly_trend(session: Session) -> list[Row]:
    """Nothing, unless the period ends in 14 days without a gap."""
    days = session.frame("FROM analysis_days QUALIFY day > max(day) OVER () - 14 ORDER BY day")
    if len(days) < 14:
        return []
    first, last = (days["day"].iloc[end].date() for end in (0, -1))
    series = query("FROM station_series WHERE day BETWEEN $first AND $last", first=first, last=last)
    daily = session.frame(sql("network_days", series=series, days=days))
    if len(daily) < 14:
        return []
    found = network_changes(daily[:7], daily[7:]).set_index("measure").to_dict("index")
    return [_worded(measure, found[measure], daily[measure]) for measure in MEASURES if measure in found][
        :SHOWN
    ]


def _worded(measure: str, change: Row, daily: pd.Series) -> Row:
    def figure(value: float) -> str:
        if measure == "minutes_empty":
            return f"{wording.about(100 * value / DAY_MINUTES)}\N{NO-BREAK SPACE}%"
        return wording.count(round(value))

    before, after = figure(change["before"]), figure(change["after"])
    rise = (change["after"] > change["before"]) - (change["after"] < change["before"])
    direction = rise if change["is_clear"] and before != after else 0
    days = daily.astype(float).fillna(0)
    bars = [round(100 * day / (days.max() or 1)) for day in days]
    return {
        "name": MEASURES[measure],
        "before": before,
        "after": after,
        "direction": direction,
        "daily": bars,
    }
