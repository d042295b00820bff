"""The content about segments and stations: their typical days, their outages, and who needs a van most."""

from collections.abc import Callable
from functools import partial
from math import isnan

from bikeseg_pipeline.report import wording
from bikeseg_pipeline.report.reading import DAY_KINDS, add_days
from bikeseg_pipeline.report.section import Content, Row, Section
from bikeseg_pipeline.results.segments.report import segment_templates
from bikeseg_pipeline.warehouse.query import sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)

RANKED, SIDES = 6, ("empty", "full")
DAY_MINUTES = 24 * 60
HOURS = {"empty": "round(minutes_empty, 1)", "full": "round(minutes_full, 1)", "flow": "net_flow"}


def _content(session: Session, page: Row) -> Content:
    stations, segments = read_stations(session), read_segments(session)
    data = {
        "signal": session.value("SELECT signal FROM segmentation"),
        "stations": stations,
        "segments": segments,
        "rankings": rankings(session, stations),
        "has_map": any(station["lat"] is not None for station in stations),
    }
    if not segments:
        return Content(data)
    headline = f"{wording.count(session.value('SELECT segments FROM segmentation'), 'kind')} of station"
    return Content(data, {"segments": "Segments", "stations": "Stations"}, headline)


def read_stations(session: Session) -> list[Row]:
    """Other content refers to a station by its number in this list."""
    stations = session.records(sql("listed_stations"))
    add_days(session, stations, "station_id", "station_profiles", {"profile": "100 * value"})
    _add_needs(session, stations, "station")
    return stations


def read_segments(session: Session) -> list[Row]:
    segments = segment_templates(session)
    effects = dict(session.rows(sql("segment_effects")))
    for segment in segments:
        segment["effects"] = effects.get(segment["segment_id"])
    _add_needs(session, segments, "segment")
    return segments


def _add_needs(session: Session, owners: list[Row], kind: str) -> None:
    key = f"{kind}_id"
    add_days(session, owners, key, f"{kind}_hours", HOURS)
    figures = "minutes_empty, empty_hours, minutes_full, full_hours, morning_peak_bikes, evening_peak_bikes"
    found = session.records(f"SELECT {key}, day_kind, {figures} FROM {kind}_rebalancing")
    for row in found:
        for side in SIDES:
            minutes = row[f"minutes_{side}"]
            row[f"{side}_time"] = None if minutes is None else wording.duration(minutes)
            row[f"{side}_hours"] = wording.hours(row[f"{side}_hours"])
    needs = {(row.pop(key), row.pop("day_kind")): row for row in found}
    for owner in owners:
        owner["needs"] = [needs.get((owner[key], day_kind)) for day_kind in DAY_KINDS]


def rankings(session: Session, stations: list[Row]) -> dict[str, list[Row]]:
    """For each kind of day, two short lists: by lost trips, else by outages, else by the peaks."""
    has_outages = session.value("SELECT count(minutes_empty) FROM station_rebalancing")
    rank: Callable[[dict[int, Row], int, str], Row] = _by_outage if has_outages else _by_peak
    if lost := session.rows(sql("lost_by_hour")):
        rank = partial(_by_lost_trips, {row[:3]: row[3] for row in lost})
    found = {}
    for kind, day_kind in enumerate(DAY_KINDS):
        known = {place: station for place, station in enumerate(stations) if station["needs"][kind]}
        lists = [rank(known, kind, side) for side in SIDES]
        if any(ranking["entries"] for ranking in lists):
            found[day_kind] = lists
    return found


def _by_lost_trips(lost: dict[tuple, list[float]], stations: dict[int, Row], kind: int, side: str) -> Row:
    hours = {place: lost.get((station["station_id"], kind, side), [0]) for place, station in stations.items()}
    entries = [
        {
            "place": place,
            "figure": wording.count(round(sum(hours[place])), "rider"),
            "when": f"most in the hour from {hours[place].index(max(hours[place])):02}:00",
            "hours": hours[place],
        }
        for place in _highest({place: sum(values) for place, values in hours.items()})
    ]
    lacking = "bike" if side == "empty" else "free dock"
    return {
        "side": side,
        "headline": f"leaves the most without a {lacking}, {{figure}} a day",
        "title": f"Riders who find no {lacking}",
        "unit": "A day",
        "entries": entries,
    }


def _by_outage(stations: dict[int, Row], kind: int, side: str) -> Row:
    minutes = {place: station["needs"][kind][f"minutes_{side}"] or 0 for place, station in stations.items()}
    entries = []
    for place in _highest(minutes):
        hours = _zero_if_unknown(stations[place][side][kind])
        spans = (
            stations[place]["needs"][kind][f"{side}_hours"] or f"most around {hours.index(max(hours)):02}:00"
        )
        entries.append(
            {
                "place": place,
                "figure": wording.duration(minutes[place]),
                "when": "always; it may be out of use" if minutes[place] >= DAY_MINUTES else spans,
                "hours": hours,
            }
        )
    headline = f"is {side} the longest, {{figure}} a day"
    return {
        "side": side,
        "headline": headline,
        "title": f"Most often {side}",
        "unit": "Time a day",
        "entries": entries,
    }


def _by_peak(stations: dict[int, Row], kind: int, side: str) -> Row:
    sign, verb = (-1, "Lose") if side == "empty" else (1, "Gain")
    peaks = {"morning_peak_bikes": "06:00\N{EN DASH}10:00", "evening_peak_bikes": "16:00\N{EN DASH}20:00"}
    worst = {
        place: max((sign * (station["needs"][kind][peak] or 0), when) for peak, when in peaks.items())
        for place, station in stations.items()
    }
    ranked = _highest({place: bikes for place, (bikes, _) in worst.items()})
    flows = {
        place: [sign * flow for flow in _zero_if_unknown(stations[place]["flow"][kind])] for place in ranked
    }
    entries = [
        {
            "place": place,
            "figure": wording.count(round(worst[place][0]), "bike"),
            "when": worst[place][1],
            "hours": [max(flow, 0) for flow in flows[place]],
        }
        for place in ranked
    ]
    headline = f"{verb.lower()}s the most, {{figure}} in the peak of {{when}}"
    return {
        "side": side,
        "headline": headline,
        "title": f"{verb} the most bikes",
        "unit": "In one peak",
        "entries": entries,
    }


def _highest(figures: dict[int, float]) -> list[int]:
    ranked = sorted(figures, key=lambda place: -figures[place])[:RANKED]
    return [place for place in ranked if round(figures[place]) > 0]


def _zero_if_unknown(values: list[float]) -> list[float]:
    return [0 if isnan(value) else value for value in values]


SECTION = Section(_content)
