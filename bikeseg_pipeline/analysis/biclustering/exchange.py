"""Letting the largest biclusters exchange stations, which mends what a greedy search got wrong.

The first biclusters take stations that later ones would fit better. Moving those lowers the H-scores, and
that leaves room for curves that were in none. Each bicluster keeps its days, and puts a price on the
residue above delta (a Lagrange multiplier). Each station then joins the biclusters that gain most from it.
"""

import numpy as np

from bikeseg_pipeline.analysis.biclustering.grid import Block
from bikeseg_pipeline.analysis.biclustering.growth import fitting_lines, most_residue
from bikeseg_pipeline.analysis.biclustering.moments import (
    COUNT,
    add,
    h_score,
    kernel,
    residue_sum,
    set_template,
    sort_by,
)

ROUNDS = 12
FIRST_PRICE, LEAST_PRICE, MOST_PRICE = 0.7, 0.05, 10.0
# An H-score 1 % over delta raises the price by this many per cent.
PRICE_STEP = 4.0
# A curve's worth falls with its bicluster's rank from 1 to this, so that large biclusters stay large.
LEAST_WORTH = 0.2
# In multiples of delta: no station joins with a larger mean residue.
WORST_RESIDUE = 2.5
# A station's biclusters are chosen greedily, starting from each of its best few in turn.
STARTS = 4


def exchange_stations(moments: np.ndarray, blocks: list[Block], delta: float) -> list[Block]:
    """`moments` is (stations, days, width). Cells outside `blocks` are free."""
    station_count, day_count, width = moments.shape
    blocks = sorted(blocks, key=lambda block: -block.size)
    has_station = np.zeros((station_count, len(blocks)), bool)
    has_day = np.zeros((len(blocks), day_count))
    for index, block in enumerate(blocks):
        has_station[block.stations, index] = has_day[index, block.days] = True
    templates = _reassign(
        has_day @ moments,
        has_station,
        has_day @ has_day.T > 0,
        1 - (1 - LEAST_WORTH) * np.linspace(0, 1, len(blocks)) ** 3,
        delta,
    )

    # The prices meet delta only roughly. Each bicluster now takes exactly the stations that fit.
    is_free = has_station @ has_day == 0
    flat, offsets = moments.reshape(-1, width), np.arange(station_count) * day_count
    exchanged = [
        Block(np.flatnonzero(has), old.days, 0) for has, old in zip(has_station.T, blocks, strict=True)
    ]
    for index in [*range(len(blocks))] * 2:
        days = blocks[index].days
        is_free[exchanged[index].cells] = True
        taken, size, _ = fitting_lines(
            flat, is_free.ravel(), offsets, days, templates[index], delta, WORST_RESIDUE
        )
        exchanged[index] = Block(taken // day_count, days, size)
        is_free[exchanged[index].cells] = False
    exchanged = [block for block in exchanged if block.size >= 2]
    return max(blocks, exchanged, key=lambda some: sum(block.size for block in some))


@kernel
def _reassign(
    lines: np.ndarray, has_station: np.ndarray, share_a_day: np.ndarray, worths: np.ndarray, delta: float
) -> np.ndarray:
    """Update `has_station` (stations, biclusters), and return the templates.

    `lines` (stations, biclusters, width) has each station's moments on each bicluster's days.
    """
    station_count, count, width = lines.shape
    templates, prices = np.zeros((count, width)), np.full(count, FIRST_PRICE)
    losses, ranking = np.empty(count), np.empty(count, np.int64)
    for turn in range(ROUNDS):
        totals = np.zeros((count, width))
        for station in range(station_count):
            for index in range(count):
                if has_station[station, index]:
                    add(totals, index, lines[station], index, 1.0)
        for index in range(count):
            if totals[index, COUNT]:
                set_template(templates[index], totals[index])
                excess = h_score(totals[index]) / delta - 1 if turn else 0.0
                prices[index] = min(max(prices[index] * np.exp(PRICE_STEP * excess), LEAST_PRICE), MOST_PRICE)

        for station in range(station_count):
            own, offers = lines[station], 0
            for index in range(count):
                curves, residue = own[index, COUNT], residue_sum(own, index, templates[index]) / delta
                loss = prices[index] * (residue - curves) - worths[index] * curves
                if loss < 0 and residue <= most_residue(curves, WORST_RESIDUE):
                    losses[offers], ranking[offers] = loss, index
                    offers += 1
            sort_by(losses[:offers], ranking[:offers])
            _choose(losses[:offers], ranking[:offers], share_a_day, has_station[station])
    return templates


@kernel
def _choose(losses: np.ndarray, ranking: np.ndarray, share_a_day: np.ndarray, is_chosen: np.ndarray) -> None:
    """Mark biclusters that share no day and whose losses, which rise and are negative, sum to little."""
    is_chosen[:] = False
    chosen, least = np.empty(len(ranking), np.int64), 0.0
    for start in range(min(STARTS, len(ranking))):
        chosen[0], count, loss = ranking[start], 1, losses[start]
        for offer in range(len(ranking)):
            checked = 0
            while checked < count and not share_a_day[chosen[checked], ranking[offer]]:
                checked += 1
            if checked == count:
                chosen[count] = ranking[offer]
                count, loss = count + 1, loss + losses[offer]
        if loss < least:
            least, is_chosen[:] = loss, False
            for index in chosen[:count]:
                is_chosen[index] = True
