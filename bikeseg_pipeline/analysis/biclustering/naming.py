"""The type of a set of day curves. A type must hold for their mean, and for most of the curves themselves."""

from typing import NamedTuple

import numpy as np

from bikeseg_pipeline.analysis.station_signal import SignalKind

# In shares of the docks for fill. For flow, in the bikes that chance moves in a day: see `flow_noise`.
NOTABLE_CHANGE = {"fill": 0.15, "flow": 0.6}
STEADY_SWING = {"fill": 0.3, "flow": 2.5}
# The shares of the curves, or of their hours, that must bear out a type.
NEARLY_ALL, MOST = 0.9, 0.75
# A curve goes along with a movement if it makes each part of it by this share of a notable change.
MEMBER_CHANGE = 1 / 3
# A round trip's smaller leg is at least this share of the whole swing.
LEAST_RETURN = 0.2
# Fill is low under the first and high over the second.
LOW, HIGH = 0.4, 0.6
MIDNIGHT, DAWN, AFTERNOON, LATE = 0, 5, 16, 23
DAYTIME = range(9, 18)


class Movement(NamedTuple):
    """On each of two legs, the station has fewer bikes at the hour in `lows` than at that in `highs`."""

    type: str
    lows: tuple[int, int]
    highs: tuple[int, int]


ROUND_TRIPS = [
    *(Movement("residential", (hour, hour), (DAWN, LATE)) for hour in DAYTIME),
    *(Movement("working", (DAWN, LATE), (hour, hour)) for hour in DAYTIME),
    Movement("night life", (DAWN, AFTERNOON), (MIDNIGHT, LATE)),
]
ONE_WAY = [
    *(Movement("draining", (LATE, LATE), (hour, hour)) for hour in (MIDNIGHT, DAWN)),
    *(Movement("filling", (hour, hour), (LATE, LATE)) for hour in (MIDNIGHT, DAWN)),
]


def stocks_of(curves: np.ndarray, signal: SignalKind) -> np.ndarray:
    """(curves, 24) as stocks of bikes: flow is summed up, and fill is bridged over the closed hours."""
    if signal == "flow":
        return np.nan_to_num(curves).cumsum(axis=1)
    is_open = ~np.isnan(curves).any(axis=0)
    if is_open.all():
        return curves
    hours = np.arange(curves.shape[1])
    return curves[:, is_open] @ [np.interp(hours, hours[is_open], spike) for spike in np.eye(is_open.sum())]


def bicluster_type(stocks: np.ndarray, working_day_share: float, signal: SignalKind) -> str:
    """The first type that holds, and "mixed" if none does.

    Commuting needs working days: a round trip mostly on days off is leisure, whichever way it goes.
    """
    mean = stocks.mean(axis=0)
    if signal == "fill":
        if mean.mean() <= 0.2 and mean.max() <= 0.3 and np.mean(stocks < LOW) >= NEARLY_ALL:
            return "always empty"
        if mean.mean() >= 0.7 and mean.min() >= HIGH and np.mean(stocks > 0.5) >= NEARLY_ALL:
            return "always full"
    if movement := shared_movement(stocks, signal):
        is_leisure = movement.type == "night life" or (movement in ROUND_TRIPS and working_day_share < 0.5)
        return "weekend or night life" if is_leisure else movement.type
    if np.mean(np.ptp(stocks, axis=1) <= STEADY_SWING[signal]) >= NEARLY_ALL:
        return "steady"
    if signal == "fill" and np.mean(stocks < LOW) >= MOST:
        return "low on bikes"
    return "well stocked" if signal == "fill" and np.mean(stocks > HIGH) >= MOST else "mixed"


def shared_movement(stocks: np.ndarray, signal: SignalKind) -> Movement | None:
    """The mean's clearest round trip, or else its net change, if most of the curves go along."""
    mean, notable = stocks.mean(axis=0).tolist(), NOTABLE_CHANGE[signal]
    swing = max(mean) - min(mean)
    if swing < notable:
        return None

    def smaller_leg(movement: Movement) -> float:
        return min(mean[high] - mean[low] for low, high in zip(movement.lows, movement.highs, strict=True))

    for movements, least in (
        (ROUND_TRIPS, max(notable * 2 / 3, LEAST_RETURN * swing)),
        (ONE_WAY, max(notable, swing / 2)),
    ):
        best = max(movements, key=smaller_leg)
        if smaller_leg(best) >= least:
            legs = stocks[:, best.highs] - stocks[:, best.lows]
            if np.mean(legs.min(axis=1) >= MEMBER_CHANGE * notable) >= MOST:
                return best
    return None
