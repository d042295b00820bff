"""Where to take bikes and where to leave them, so that a budget of bikes saves the most trips."""

import numpy as np
from numba import njit

FEWEST_BIKES = 3
# Handling a bike and making a stop must be worth this many trips, so a quiet network is left alone.
BIKE_COST, STOP_COST = 0.05, 0.25


def best_moves(losses: list[np.ndarray], bikes: np.ndarray, budget: int) -> np.ndarray:
    """The bikes to leave at each station, negative to take. They sum to 0, and at most `budget` are taken.

    `losses` has each station's expected lost trips by its number of bikes. Moving one bike at a time would
    be optimal, but for the smallest stop. So each side is solved as a knapsack, for all totals at once.
    """
    most = max(map(len, losses), default=1)
    gains = np.full((2, len(losses), most), -np.inf)
    for station, (loss, now) in enumerate(zip(losses, bikes, strict=True)):
        gains[0, station, : now + 1] = loss[now] - loss[now::-1]
        gains[1, station, : len(loss) - now] = loss[now] - loss[now:]
    gains -= BIKE_COST / 2 * np.arange(most) + STOP_COST
    gains[..., :FEWEST_BIKES] = -np.inf
    budget = min(budget, _bikes_worth_moving(losses, bikes))

    while True:
        (take_gains, takes), (leave_gains, leaves) = (_knapsack(side, budget) for side in gains)
        total = int(np.argmax(take_gains + leave_gains))
        taken, left = _amounts(takes, total), _amounts(leaves, total)
        twice = np.flatnonzero((taken > 0) & (left > 0))
        if not len(twice):
            return left - taken
        # A station may not be on both sides. It stays on that where it gains more.
        is_take_better = gains[0, twice, taken[twice]] > gains[1, twice, left[twice]]
        gains[is_take_better.astype(int), twice] = -np.inf


def _bikes_worth_moving(losses: list[np.ndarray], bikes: np.ndarray) -> int:
    """A bound, which keeps a huge budget cheap: every move brings some station nearer to its best level."""
    wanted = [int(loss.argmin()) - now for loss, now in zip(losses, bikes, strict=True)]
    return min(sum(max(abs(change), FEWEST_BIKES) for change in wanted), int(bikes.sum()))


@njit(cache=True, nogil=True)
def _knapsack(gains: np.ndarray, budget: int) -> tuple[np.ndarray, np.ndarray]:
    """The best gain for each total of bikes, and each station's part in it, given the stations before."""
    best, amounts = np.full(budget + 1, -np.inf), np.zeros((len(gains), budget + 1), np.int16)
    best[0] = 0
    for station in range(len(gains)):
        before = best.copy()
        for amount in range(min(gains.shape[1], budget + 1)):
            if gains[station, amount] > -np.inf:
                for total in range(amount, budget + 1):
                    if before[total - amount] + gains[station, amount] > best[total]:
                        best[total], amounts[station, total] = (
                            before[total - amount] + gains[station, amount],
                            amount,
                        )
    return best, amounts


def _amounts(choices: np.ndarray, total: int) -> np.ndarray:
    amounts = np.zeros(len(choices), np.int64)
    for station in reversed(range(len(choices))):
        amounts[station] = choices[station, total]
        total -= amounts[station]
    return amounts
