"""Which docks stand idle, and where they would save the most trips."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.demand.queue import run_forward

# A move must save this many trips a day.
LEAST_SAVING = 0.02
# A station keeps at least this many docks and half of its own, and at most doubles.
FEWEST_DOCKS = 6
FILL_STEPS = 20


def daily_loss(
    rates: np.ndarray, dawn_fills: np.ndarray, shares: np.ndarray, grouping: float, docks: int
) -> float:
    """The trips lost on a mean day with `docks`, if the station began its days as full as it does now.

    The arrays have a row for each kind of day: `rates` (24, 2) from dawn on, the chance of each of
    FILL_STEPS + 1 fills at dawn, and the kind's share of the days.
    """
    return sum(
        share * run_forward(fills @ _spread(docks), day, grouping)[1].sum()
        for day, fills, share in zip(rates, dawn_fills, shares, strict=True)
        if share
    )


@cache
def _spread(docks: int) -> np.ndarray:
    """A fill between two numbers of bikes is split, so that losses change smoothly with the docks."""
    levels = np.linspace(0, docks, FILL_STEPS + 1)
    return (1 - np.abs(levels[:, None] - np.arange(docks + 1))).clip(0)


def best_dock_moves(loss: Callable[[int, int], float], docks: dict[int, int], budget: int) -> pd.DataFrame:
    """Up to `budget` docks, best first: the `giver` and its trips `lost`, the `taker` and those `saved`.

    `loss` takes a station and its docks. Each further dock saves less, so they are moved one at a time.
    """
    loss, stations, own = cache(loss), list(docks), np.array(list(docks.values()))
    now = own.copy()

    def gain(position: int, change: int) -> float:
        then = now[position] + change
        is_allowed = max(FEWEST_DOCKS, own[position] / 2) <= then if change < 0 else then <= 2 * own[position]
        if not is_allowed or change * (now[position] - own[position]) < 0:
            return -np.inf
        return loss(stations[position], now[position]) - loss(stations[position], then)

    giving, taking = (
        np.array([gain(position, change) for position in range(len(own))]) for change in (-1, 1)
    )
    moves: list[tuple[int, int, float, float]] = []
    while len(moves) < budget and len(own) > 1:
        taker = int(taking.argmax())
        giver = int(np.where(np.arange(len(own)) == taker, -np.inf, giving).argmax())
        if giver == taker or taking[taker] + giving[giver] < LEAST_SAVING:
            break
        moves.append((stations[giver], stations[taker], -giving[giver], taking[taker]))
        for position, change in ((giver, -1), (taker, 1)):
            now[position] += change
            giving[position], taking[position] = gain(position, -1), gain(position, 1)
    return pd.DataFrame(moves, columns=["giver", "taker", "lost", "saved"]).astype(
        {"giver": int, "taker": int, "lost": float, "saved": float}
    )
