"""The forecast in the report: each station's next 24 hours, and the scores that say how far to trust them."""

from bikeseg_pipeline.report.reading import station_curves
from bikeseg_pipeline.report.section import Content, Row, Section
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)

OF_BIKES = {
    "bikes": "round(bikes, 1)",
    "bikes_low": "round(bikes_low)",
    "bikes_high": "round(bikes_high)",
    "p_empty": "round(100 * p_empty)",
    "p_full": "round(100 * p_full)",
}
# As rates an hour.
OF_TRIPS = {"departures": "round(3 * departures, 1)", "arrivals": "round(3 * arrivals, 1)"}
SLOT = "dense_rank() OVER (ORDER BY slot_start) - 1"


def _content(session: Session, page: Row) -> Content:
    forecast = next(iter(session.records(sql("report_issue"))), None)
    curves = {}
    if forecast:
        values = OF_BIKES if forecast["has_bikes"] else OF_TRIPS
        steps = SLOT, (len(forecast["slots"]),)
        curves = station_curves(session, page, "forecasts", steps, values)
    scores = {
        name: _judged(session.records(f"FROM forecast_{name} ORDER BY horizon_hours, method"))
        for name in ("backtest", "scores")
    }
    return Content({"forecast": forecast, "forecast_scores": scores} | curves)


def _judged(rows: list[Row]) -> Row | None:
    """The scores, with the horizons at which the forecast beats every simple rule."""
    own = [row for row in rows if row["method"] == "forecast"]
    score = "rmse" if any(row["rmse"] is not None for row in own) else "deviance"
    if not (own := [row for row in own if row[score] is not None]):
        return None
    rules = [row for row in rows if row["method"] != "forecast" and row[score] is not None]
    compared = [(row, [rule[score] for rule in rules if rule["horizon"] == row["horizon"]]) for row in own]
    return {
        "rows": rows,
        "score": score,
        "horizons": sum(bool(others) for _, others in compared),
        "wins": sum(row[score] < min(others) for row, others in compared if others),
        "coverage": sorted(row["coverage"] for row in own if row["coverage"] is not None),
        "issues": max(row["issues"] for row in own),
        "days": [str(min(row["first_day"] for row in own)), str(max(row["last_day"] for row in own))],
    }


SECTION = Section(_content)
