"""The stations that run shortest of bikes and of docks: by lost trips, else by outages, else by the peaks."""

from math import isnan

from bikeseg_pipeline.report import wording
from bikeseg_pipeline.report.reading import DAY_KINDS
from bikeseg_pipeline.report.section import Row

RANKED, SIDES = 6, ("empty", "full")
PEAKS = {"morning_peak_bikes": "06:00\N{EN DASH}10:00", "evening_peak_bikes": "16:00\N{EN DASH}20:00"}
HOTSPOT_WORDS = {
    "lost trips": {
        "title": "Where trips are lost",
        "list_title": "The worst stations",
        "unit": "trips lost a day",
        "sides": {"empty": "no bike", "full": "no free dock"},
    },
    "outages": {
        "title": "Where stations run out",
        "list_title": "The worst stations",
        "unit": "empty or full a day",
        "sides": {"empty": "empty", "full": "full"},
    },
    "peaks": {
        "title": "Where the peaks move bikes",
        "list_title": "The largest swings",
        "unit": "bikes in one peak",
        "sides": {"empty": "loses bikes", "full": "gains bikes"},
    },
}


def rankings(stations: list[Row]) -> dict[str, list[Row]]:
    """For each kind of day, a short list of those that lack bikes, and one of those that lack docks."""
    rank = {"lost trips": _by_lost_trips, "outages": _by_outage, "peaks": _by_peak}[measure_of(stations)]
    found = {}
    for kind, day_kind in enumerate(DAY_KINDS):
        known = {place: station for place, station in enumerate(stations) if station["needs"][kind]}
        lists = [{"side": side} | rank(known, kind, side) for side in SIDES]
        if any(ranking["entries"] for ranking in lists):
            found[day_kind] = lists
    return found


def hotspots(stations: list[Row]) -> Row:
    """For a mean day, every station's lack of bikes and of docks, the worst first."""
    measure = measure_of(stations)
    rows: list[Row] = []
    for place, station in enumerate(stations):
        if measure == "lost trips":
            empty, full = station["lost_pickups"] or 0, station["lost_returns"] or 0
            figure = wording.about(station["lost_trips"] or 0)
        elif measure == "outages":
            empty, full = station["minutes_empty"] or 0, station["minutes_full"] or 0
            figure = wording.duration(empty + full)
        else:
            day: Row = next(filter(None, station["needs"]), {})
            change = max((day.get(peak) or 0 for peak in PEAKS), key=abs)
            empty, full = max(-change, 0), max(change, 0)
            figure = f"{'+' * (change > 0)}{wording.about(change)}"
        if round(empty + full, 1):
            rows.append({"place": place, "empty": empty, "full": full, "figure": figure})
    rows.sort(key=lambda row: -row["empty"] - row["full"])
    return {"measure": measure, "rows": rows, "listed": RANKED} | HOTSPOT_WORDS[measure]


def measure_of(stations: list[Row]) -> str:
    """The best measure of a shortage that the data allows."""
    if any(station["lost_trips"] is not None for station in stations):
        return "lost trips"
    return "outages" if any(station["empty"] for station in stations) else "peaks"


def _by_lost_trips(stations: dict[int, Row], kind: int, side: str) -> Row:
    hours = {
        place: _zero_if_unknown(station[f"lost_{side}"][kind])
        for place, station in stations.items()
        if station[f"lost_{side}"]
    }
    entries = [
        _entry(place, wording.about(sum(hours[place]), "rider"), hours[place])
        for place in _highest({place: sum(values) for place, values in hours.items()})
    ]
    title = f"Riders who find no {'bike' if side == 'empty' else 'free dock'}"
    return {"title": title, "unit": "A day", "entries": entries}


def _by_outage(stations: dict[int, Row], kind: int, side: str) -> Row:
    minutes = {place: station["needs"][kind][f"minutes_{side}"] or 0 for place, station in stations.items()}
    entries = [
        _entry(place, wording.duration(minutes[place]), _zero_if_unknown(stations[place][side][kind]))
        for place in _highest(minutes)
    ]
    return {"title": f"Longest {side}", "unit": "A day", "entries": entries}


def _by_peak(stations: dict[int, Row], kind: int, side: str) -> Row:
    sign, verb = (-1, "Lose") if side == "empty" else (1, "Gain")
    worst = {
        place: max((sign * (station["needs"][kind][peak] or 0), when) for peak, when in PEAKS.items())
        for place, station in stations.items()
    }
    entries = [
        {
            "place": place,
            "figure": wording.about(worst[place][0], "bike"),
            "when": worst[place][1],
            "hours": [max(sign * flow, 0) for flow in _zero_if_unknown(stations[place]["flow"][kind])],
        }
        for place in _highest({place: bikes for place, (bikes, _) in worst.items()})
    ]
    return {"title": f"{verb} the most bikes", "unit": "In one peak", "entries": entries}


def _entry(place: int, figure: str, hours: list[float]) -> Row:
    return {"place": place, "figure": figure, "when": wording.worst_hours(hours), "hours": hours}


def _highest(figures: dict[int, float]) -> list[int]:
    ranked = sorted(figures, key=lambda place: -figures[place])[:RANKED]
    return [place for place in ranked if round(figures[place]) > 0]


def _zero_if_unknown(values: list[float]) -> list[float]:
    return [0 if isnan(value) else value for value in values]
