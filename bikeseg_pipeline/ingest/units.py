"""The units that a header may give, and their factors to ours."""

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest.layouts import Match

# The factor from each unit to the one in our column's name.
SPEEDS = {
    "m/s": 1.0,
    "ms": 1.0,
    "km/h": 1 / 3.6,
    "kmh": 1 / 3.6,
    "mph": 0.44704,
    "mp/h": 0.44704,
    "kn": 0.514444,
}
RAIN_RATES = {"mm/h": 1, "mm/hr": 1, "in/h": 25.4, "in/hr": 25.4}
UNITS: dict[str, dict[str, float]] = {
    "duration_s": {"ms": 0.001, "milliseconds": 0.001}
    | dict.fromkeys(("s", "sec", "secs", "seconds", "hh:mm:ss"), 1)
    | dict.fromkeys(("m", "min", "mins", "minutes"), 60)
    | dict.fromkeys(("h", "hours"), 3600),
    "precipitation_mm": {"mm": 1, "inch": 25.4, "in": 25.4, "cm": 10} | RAIN_RATES,
    "pressure_hpa": {"hpa": 1, "mbar": 1, "mb": 1, "pa": 0.01, "kpa": 10, "inhg": 33.8639},
    "temperature_c": {"°c": 1, "c": 1, "ºc": 1, "degc": 1, "degf": 5 / 9, "°f": 5 / 9, "f": 5 / 9, "k": 1},
    "wind_speed_ms": SPEEDS,
    "wind_gust_ms": SPEEDS,
}
ZERO_CELSIUS = {"°f": 32, "degf": 32, "f": 32, "k": 273.15}


def check_units(match: Match) -> None:
    for variable in UNITS.keys() - ({"duration_s"} if "ended_at" in match.sources else set()):
        if (unit := match.unit(variable)) and unit not in UNITS[variable]:
            header = match.sources[variable].header
            raise FileRefused(f"the unit of {header!r} is none of {', '.join(UNITS[variable])}")
