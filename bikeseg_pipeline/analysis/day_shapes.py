"""Reading a day's curve: how full it is, when it empties and fills, and what place that suggests."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from bikeseg_pipeline.analysis.station_signal import SignalKind, bridge_gaps

# The least change worth a word: of the docks for fill, of the day's traffic for flow.
NOTABLE_SWING = {"fill": 0.15, "flow": 0.05}
FULL_FROM, EMPTY_UP_TO = 0.7, 0.2
# A rise or fall lasts while it keeps this share of its steepest slope.
STEEP_SHARE = 0.35
QUIETEST_HOUR = 4

Pattern = Literal["residential", "working", "night life", "always full", "always empty", "steady"]


@dataclass(frozen=True)
class Move:
    """A stretch of rise or fall. Its middle lies between the hours 4 and 28, so that the night comes last."""

    start_h: float
    end_h: float
    change: float


class DayShape:
    """A curve at even steps over 24 hours, read as a stock of bikes: flow is summed up first."""

    def __init__(self, curve: np.ndarray, signal: SignalKind) -> None:
        self.signal = signal
        self.notable = NOTABLE_SWING[signal]
        self.step_h = 24 / len(curve)
        if signal == "fill":
            self.stock = bridge_gaps(curve[None])[0]
            self.changes = np.gradient(self.stock)
        else:
            self.changes = np.nan_to_num(curve) * self.step_h
            self.stock = np.cumsum(self.changes)
        self.level = float(self.stock.mean())
        self.swing = float(np.ptp(self.stock))

    def between(self, start_h: float, end_h: float) -> float:
        """The mean stock between two hours of the day."""
        return float(self.stock[round(start_h / self.step_h) : round(end_h / self.step_h)].mean())

    @property
    def pattern(self) -> Pattern:
        if self.signal == "fill":
            # Such stations may move a little, as long as they never get near half full.
            if self.level >= FULL_FROM and self.stock.min() >= FULL_FROM - 0.1:
                return "always full"
            if self.level <= EMPTY_UP_TO and self.stock.max() <= EMPTY_UP_TO + 0.1:
                return "always empty"
        if self.swing < self.notable:
            return "steady"
        dawn, late = self.between(4, 6), self.between(21, 24)
        by_day = max((self.between(start, start + 3) - dawn for start in (9, 12, 14)), key=abs)
        by_evening = late - self.between(14, 17)
        overnight = dawn - self.between(0, 1)
        if overnight * by_evening < 0 and abs(overnight) > max(abs(by_day), self.notable / 2):
            return "night life" if overnight < 0 else "residential"
        return "working" if by_day > by_evening else "residential"

    def moves(self) -> list[Move]:
        """The main fall and the main rise, where they are worth a word, in order of time."""
        if self.swing < self.notable:
            return []
        found = [self._main_move(sign) for sign in (-1, 1)]
        largest = max(abs(move.change) for move in found)
        least = min(largest, max(self.notable / 2, largest / 4))
        return sorted((move for move in found if abs(move.change) >= least), key=lambda move: move.start_h)

    def _main_move(self, sign: int) -> Move:
        # The day is a circle. It is cut where the curve most goes the other way, which is in no such move.
        cut = int(np.argmin(sign * (self.changes + np.roll(self.changes, 1) + np.roll(self.changes, -1))))
        changes = np.roll(self.changes, -cut)
        slopes = sign * changes
        steepest = np.convolve(slopes, np.ones(3) / 3, mode="same").max()
        gains = np.concatenate([[0], np.cumsum(slopes - STEEP_SHARE * max(steepest, 0))])
        end = int(np.argmax(gains - np.minimum.accumulate(gains)))
        start = end - int(np.argmin(gains[end::-1]))
        start_h, end_h = ((cut + step) * self.step_h for step in (start, end))
        days = ((start_h + end_h) / 2 - QUIETEST_HOUR) // 24
        start_h, end_h = start_h - 24 * days, end_h - 24 * days
        return Move(start_h, end_h, float(changes[start:end].sum()))
