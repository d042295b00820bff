"""Each station by itself: figures read off its typical days, and the role and stock level that they give."""

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.day_shapes import NOTABLE_SWING
from bikeseg_pipeline.analysis.segments.profiles import DAY_OFF, WORKING_DAY, Profiles
from bikeseg_pipeline.analysis.station_signal import SLOTS_PER_HOUR, bridge_gaps, known_mean

# A leisure station swings this many times more on days off than on working days, and a notable swing on top.
LEISURE_RATIO = 1.5
# Flow is one-way if this share of its swing is not made up for by midnight.
ONE_WAY_SHARE = 0.6
STOCK_LEVELS = {"low": 1 / 3, "medium": 2 / 3, "high": np.inf}
ROLES = (
    "steady",
    "leisure",
    "start of outings",
    "night life",
    "collects bikes",
    "loses bikes",
    "residential",
    "workplace",
    "mixed",
)


def station_traits(profiles: Profiles) -> pd.DataFrame:
    """A row for each profiled station. A figure that the signal or the period cannot give is NaN.

    Swings and gains are in the stock of bikes: fill, or under flow its running sum. The main day is the
    working day, if the period has one.
    """
    stocks = {kind.name: _stock(profiles, position) for position, kind in enumerate(profiles.kinds)}
    main = next(iter(stocks.values()))
    working, off = (stocks.get(kind, np.full_like(main, np.nan)) for kind in (WORKING_DAY, DAY_OFF))
    is_flow = profiles.signal.kind == "flow"
    next_dawn = _between(main, 4, 6) + (main[:, -1] if is_flow else 0)
    traits = pd.DataFrame(
        {
            "swing": np.ptp(list(stocks.values()), axis=2).max(axis=0),
            "working_swing": np.ptp(working, axis=1),
            "off_swing": np.ptp(off, axis=1),
            "daytime_gain": _daytime_gain(working),
            "off_daytime_gain": _daytime_gain(off),
            "evening_gain": _between(main, 21, 24) - np.maximum(_between(main, 13, 17), next_dawn),
            "net_gain": main[:, -1] if is_flow else np.nan,
            "morning_h": _morning_hour(working),
            **_stock_figures(profiles),
        }
    )
    levels = pd.cut(traits.mean_fill, [-np.inf, *STOCK_LEVELS.values()], labels=list(STOCK_LEVELS))
    return traits.assign(role=_roles(traits, NOTABLE_SWING[profiles.signal.kind]), stock_level=levels)


def _roles(traits: pd.DataFrame, notable: float) -> np.ndarray:
    """The first of ROLES whose test a station passes."""
    is_livelier_off = traits.off_swing > np.fmax(LEISURE_RATIO * traits.working_swing + notable, 2 * notable)
    one_way = np.maximum(ONE_WAY_SHARE * traits.working_swing.fillna(traits.off_swing), notable)
    # The gain is a mean over six hours, and so about half the swing that it comes from.
    least_gain = notable / 2
    tests = [
        traits.swing < notable,
        is_livelier_off & (traits.off_daytime_gain >= np.fmax(least_gain, traits.evening_gain)),
        is_livelier_off & (traits.off_daytime_gain <= -least_gain) & (traits.evening_gain < notable),
        traits.evening_gain >= np.fmax(notable, -traits.daytime_gain),
        traits.net_gain > one_way,
        traits.net_gain < -one_way,
        traits.daytime_gain <= -least_gain,
        traits.daytime_gain >= least_gain,
    ]
    return np.select(tests, ROLES[:-1], ROLES[-1])


def _stock(profiles: Profiles, kind: int) -> np.ndarray:
    days = profiles.typical_days[:, kind].astype(np.float64)
    return (
        bridge_gaps(days) if profiles.signal.kind == "fill" else np.nancumsum(days, axis=1) / SLOTS_PER_HOUR
    )


def _between(stock: np.ndarray, start_h: int, end_h: int) -> np.ndarray:
    return stock[:, start_h * SLOTS_PER_HOUR : end_h * SLOTS_PER_HOUR].mean(axis=1)


def _daytime_gain(stock: np.ndarray) -> np.ndarray:
    return _between(stock, 10, 16) - (_between(stock, 4, 6) + _between(stock, 22, 24)) / 2


def _morning_hour(stock: np.ndarray) -> np.ndarray:
    """When half of the largest change from 05:00 to 13:00 has happened."""
    changes = np.abs(stock[:, 5 * SLOTS_PER_HOUR : 13 * SLOTS_PER_HOUR] - _between(stock, 4, 5)[:, None])
    largest = changes.max(axis=1, keepdims=True)
    hours = 5 + ((changes >= largest / 2).argmax(axis=1) + 0.5) / SLOTS_PER_HOUR
    return np.where(largest[:, 0] > 0, hours, np.nan)


def _stock_figures(profiles: Profiles) -> dict[str, np.ndarray | float]:
    """Plain means over the usual days, so that a user's own query gives the same."""
    signal, is_usual = profiles.signal, profiles.day_weights > 0
    if signal.kind == "flow":
        traffic = signal.traffic[profiles.stations]
        unknown = dict.fromkeys(("mean_fill", "hours_empty", "hours_full"), np.nan)
        return {**unknown, "relative_trips": traffic / np.median(traffic), "has_docks": False}
    figures = []
    for station in profiles.stations:
        fill = signal.values[station, is_usual].ravel()
        is_known = ~np.isnan(fill)
        figures.append(
            [known_mean(fill, 0), 24 * np.mean(fill[is_known] <= 0), 24 * np.mean(fill[is_known] >= 1)]
        )
    mean_fill, hours_empty, hours_full = np.transpose(figures)
    return {
        "mean_fill": mean_fill,
        "hours_empty": hours_empty,
        "hours_full": hours_full,
        "relative_trips": np.nan,
        "has_docks": signal.is_own_range is None or ~signal.is_own_range[profiles.stations],
    }
