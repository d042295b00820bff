"""Growing one large bicluster of free cells around a seed curve, for the largest-first search."""

import numpy as np

from bikeseg_pipeline.analysis.biclustering.moments import (
    COUNT,
    add,
    h_score,
    inner_kernel,
    kernel,
    residue_sum,
    set_template,
    sort_by,
)

# In multiples of delta: two curves this far apart still make a bicluster.
NEIGHBOUR_RESIDUE = 4.0
# No station or day joins with a larger mean residue, even where the H-score has room for it.
WORST_RESIDUE = 2.0
# While days are being chosen, a curve counts in favour up to this residue, and against beyond it.
BREAK_EVEN_RESIDUE = 1.75
# Noise averages out along a line, so one of n curves may exceed delta by only this over the root of n.
LINE_SPREAD = 3.0
MOST_TRIAL_STATIONS = 96
MOST_TRIAL_DAYS = 64
MOST_ALTERNATIONS = 4
# A line that is far from the template after this many cells is not read to its end.
FIRST_LOOK_CELLS = 4


@kernel
def grow(
    moments: np.ndarray, is_free: np.ndarray, day_count: int, seed: int, delta: float
) -> tuple[np.ndarray, np.ndarray, int, int]:
    """A bicluster's stations, days and size, and the number of cells visited to find it."""
    seed_day = seed % day_count
    all_stations, all_days = np.arange(0, len(moments), day_count), np.arange(day_count)
    all_days[0], all_days[seed_day] = seed_day, 0  # The choice of days starts from the first.
    template = np.empty(moments.shape[1])
    set_template(template, moments[seed])
    near_total = np.zeros((1, moments.shape[1]))
    near_stations = _neighbours(moments, is_free, all_stations, seed_day, template, delta, near_total)
    near_days = _neighbours(moments, is_free, all_days, seed - seed_day, template, delta, near_total)
    visits = len(all_stations) + day_count
    if len(near_stations) + len(near_days) <= 2:
        return near_stations // day_count, near_days, 1, visits

    set_template(template, near_total[0])
    trial_stations = near_stations[:: 1 + len(near_stations) // MOST_TRIAL_STATIONS]
    trial_days = near_days[:: 1 + len(near_days) // MOST_TRIAL_DAYS]
    gains = _gains(moments, is_free, trial_stations, trial_days, template, delta)
    visits += gains.size
    days = richest_days(gains, trial_days)

    best_stations, best_days, best_size = near_stations, near_days, 0
    stations = near_stations
    for turn in range(2 * MOST_ALTERNATIONS):
        if turn % 2 == 0:
            stations, size, cost = fitting_lines(
                moments, is_free, all_stations, days, template, delta, WORST_RESIDUE
            )
        else:
            days, size, cost = fitting_lines(
                moments, is_free, all_days, stations, template, delta, WORST_RESIDUE
            )
        visits += cost
        if size > best_size:
            best_stations, best_days, best_size = stations, days, size
        elif turn >= 2 or size == 0:
            break
    return best_stations // day_count, best_days, best_size, visits


@kernel
def _neighbours(
    moments: np.ndarray,
    is_free: np.ndarray,
    lines: np.ndarray,
    crossing: int,
    template: np.ndarray,
    delta: float,
    near_total: np.ndarray,
) -> np.ndarray:
    """The lines whose cell on `crossing` is free and near the template. The nearer add to `near_total`."""
    near, count = np.empty(len(lines), np.int64), 0
    for line in lines:
        cell = line + crossing
        if is_free[cell] and moments[cell, COUNT]:
            residue = residue_sum(moments, cell, template)
            if residue <= NEIGHBOUR_RESIDUE * delta:
                near[count] = line
                count += 1
                if residue <= WORST_RESIDUE * delta:
                    add(near_total, 0, moments, cell, 1.0)
    return near[:count]


@kernel
def _gains(
    moments: np.ndarray,
    is_free: np.ndarray,
    stations: np.ndarray,
    days: np.ndarray,
    template: np.ndarray,
    delta: float,
) -> np.ndarray:
    """(days, stations): how much each curve speaks for joining. A cell that is taken rules it out."""
    gains = np.empty((len(days), len(stations)), np.float32)
    for column in range(len(stations)):
        for row in range(len(days)):
            cell = stations[column] + days[row]
            if is_free[cell]:
                residue = residue_sum(moments, cell, template) / delta
                gains[row, column] = BREAK_EVEN_RESIDUE * moments[cell, COUNT] - residue
            else:
                gains[row, column] = -np.inf
    return gains


@kernel
def richest_days(gains: np.ndarray, days: np.ndarray) -> np.ndarray:
    """The days on which the stations that gain at all gain most together. `gains` is (days, stations).

    Days join the first one greedily. The search goes on past a loss, which a later day may make up for.
    """
    sums = np.zeros(gains.shape[1], np.float32)
    ranking, ranks = np.arange(len(days)), np.empty(len(days))
    chosen = np.empty(len(days), np.int64)
    best_worth, best_count, next_ranking = -1.0, 1, 1
    for count in range(len(days)):
        if count == next_ranking:
            # Ranking ever more rarely keeps a year of days affordable.
            next_ranking = count + 1 if count < 4 else 3 * count
            for place in range(count, len(days)):
                ranks[place] = -_worth_with(sums, gains, ranking[place])
            sort_by(ranks[count:], ranking[count:])
        row = ranking[count]
        chosen[count], worth = days[row], _worth_with(sums, gains, row)
        if worth > best_worth:
            best_worth, best_count = worth, count + 1
        elif worth < best_worth / 2:
            break
        for station in range(len(sums)):
            sums[station] += gains[row, station]
    return chosen[:best_count]


@inner_kernel
def _worth_with(sums: np.ndarray, gains: np.ndarray, day: int) -> float:
    worth = np.float32(0)
    for station in range(len(sums)):
        gain = sums[station] + gains[day, station]
        worth += gain if gain > 0 else np.float32(0)
    return float(worth)


@kernel
def fitting_lines(
    moments: np.ndarray,
    is_free: np.ndarray,
    lines: np.ndarray,
    crossings: np.ndarray,
    template: np.ndarray,
    delta: float,
    worst_residue: float,
) -> tuple[np.ndarray, int, int]:
    """As many of the lines nearest the template as keep H <= delta; their curves; the cells visited.

    The template moves to the mean of those curves.
    """
    residues, ranking = np.empty(len(lines)), np.empty(len(lines), np.int64)
    count, visits = 0, len(lines) // 4
    for line in lines:
        if not _is_open(is_free, line, crossings):
            continue
        residue = known = 0.0
        for place in range(len(crossings)):
            residue += residue_sum(moments, line + crossings[place], template)
            known += moments[line + crossings[place], COUNT]
            visits += 1
            if place >= FIRST_LOOK_CELLS and residue > NEIGHBOUR_RESIDUE * delta * known:
                break
        if known and residue <= delta * most_residue(known, worst_residue):
            residues[count], ranking[count] = residue / known, line
            count += 1
    sort_by(residues[:count], ranking[:count])

    totals = np.zeros((1, moments.shape[1]))
    whole, taken = totals[0], 0
    while taken < count:
        for place in range(len(crossings)):
            add(totals, 0, moments, ranking[taken] + crossings[place], 1.0)
        if h_score(whole) > delta:
            for place in range(len(crossings)):
                add(totals, 0, moments, ranking[taken] + crossings[place], -1.0)
            break
        taken += 1
    if taken:
        set_template(template, whole)
    return ranking[:taken], int(whole[COUNT]), visits + taken * len(crossings)


@inner_kernel
def most_residue(curves: float, worst_residue: float) -> float:
    """In multiples of delta, the largest summed residue with which a line of so many curves may join."""
    return min(worst_residue * curves, curves + LINE_SPREAD * np.sqrt(curves))


@inner_kernel
def _is_open(is_free: np.ndarray, line: int, crossings: np.ndarray) -> bool:
    place = 0
    while place < len(crossings) and is_free[line + crossings[place]]:
        place += 1
    return place == len(crossings)
