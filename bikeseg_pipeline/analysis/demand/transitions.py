"""What the change between two polls says about the riders in between, tabulated once for all stations.

A station's supply is its bikes, or its free docks: whichever is nearer to running out. Riders use it up or
renew it at random times, in groups of geometric size. The chance of going from one supply to another is
an entry of exp(Q), for the generator Q of that chain. Its derivatives, and the riders turned away, are
Fréchet derivatives of exp(Q), and all of them follow from a tiny step by repeated squaring.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

LEVELS = 40
# An interval's expected riders in the busier direction rise from 1/256 to 64, by factors of sqrt(2).
SIZES, FIRST_LOG_SIZE, LOG_SIZE_STEP = 29, -8 * np.log(2), np.log(2) / 2
# The log of (riders who use supply) / (riders who renew it) runs from -6 to 6.
RATIOS, FIRST_LOG_RATIO, LOG_RATIO_STEP = 25, -6.0, 0.5
_EXTRA_SQUARINGS = 6

CHANCE, USE_SCORE, RENEW_SCORE, GROUPING_SCORE, LOST_SHARE = range(5)
USE_USE, USE_RENEW, RENEW_RENEW, GROUPING_GROUPING = range(4)


class Transitions(NamedTuple):
    """Scores are derivatives of the log-likelihood by the two log rates and by the grouping."""

    outcomes: np.ndarray  # (ratios, sizes, supply before, supply after, 5)
    information: np.ndarray  # Fisher's: (ratios, sizes, supply before, 4)


NO_TRANSITIONS = Transitions(np.empty((0,) * 5, np.float32), np.empty((0,) * 4, np.float32))


@lru_cache(maxsize=1)
def transitions(grouping: float) -> Transitions:
    """`grouping` is the chance that a rider is followed by another of the same group."""
    ratios = np.exp(FIRST_LOG_RATIO + LOG_RATIO_STEP * np.arange(RATIOS))[:, None, None]
    users, renewers = np.minimum(ratios, 1), np.minimum(1 / ratios, 1)
    use, nudged = _generator(grouping), _generator(grouping + 1e-6)
    by_grouping = (nudged - use) / 1e-6
    turned_away = np.zeros_like(use)
    turned_away[:, 0] = grouping ** np.arange(LEVELS)
    # Renewing is using, with the levels upside down.
    directions = np.stack(
        [
            users * use,
            renewers * np.flip(use),
            users * by_grouping + renewers * np.flip(by_grouping),
            np.broadcast_to(turned_away, (RATIOS, LEVELS, LEVELS)),
        ]
    )

    outcomes = np.empty((RATIOS, SIZES, LEVELS, LEVELS, 5), np.float32)
    information = np.empty((RATIOS, SIZES, LEVELS, 4), np.float32)
    for first in (0, 1):
        derivatives = directions * np.exp(FIRST_LOG_SIZE + first * LOG_SIZE_STEP) / 2**_EXTRA_SQUARINGS
        chance = np.eye(LEVELS) + derivatives[0] + derivatives[1]
        for size in range(first - 2 * _EXTRA_SQUARINGS + 2, SIZES, 2):
            chance, derivatives = chance @ chance, chance @ derivatives + derivatives @ chance
            if size >= 0:
                riders = np.exp(FIRST_LOG_SIZE + size * LOG_SIZE_STEP)
                _tabulate(chance, derivatives, riders, outcomes[:, size], information[:, size])
    return Transitions(outcomes, information)


def _generator(grouping: float) -> np.ndarray:
    """Q for one rider an interval who uses supply. A group takes what there is."""
    taken = np.subtract.outer(np.arange(LEVELS), np.arange(LEVELS))
    at_least = np.where(taken > 0, grouping ** np.maximum(taken - 1, 0), 0)
    rates = (1 - grouping) * at_least * np.where(np.arange(LEVELS) == 0, 1, 1 - grouping)
    return rates - np.diag(rates.sum(axis=1))


def _tabulate(
    chance: np.ndarray, derivatives: np.ndarray, riders: float, outcomes: np.ndarray, information: np.ndarray
) -> None:
    use, renew, grouping, lost = scores = derivatives / np.maximum(chance, 1e-300)
    fisher = np.einsum("irab,jrab->raij", derivatives[:3], scores[:3])
    # The grouping's score is cleared of what a change in the rates could explain as well.
    explained = np.linalg.solve(fisher[..., :2, :2] + 1e-12 * np.eye(2), fisher[..., :2, 2:])
    grouping = grouping - explained[..., 0, :] * use - explained[..., 1, :] * renew
    np.stack([chance, use, renew, grouping, lost / riders], axis=-1, out=outcomes, casting="unsafe")
    left = fisher[..., 2, 2] - (explained[..., 0] * fisher[..., :2, 2]).sum(axis=-1)
    information[:] = np.stack([fisher[..., 0, 0], fisher[..., 0, 1], fisher[..., 1, 1], left], axis=-1)
