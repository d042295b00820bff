"""Readings, each of which holds until the next, summed up by slot and station."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def add_forward_filled(
    order: np.ndarray,
    stations: np.ndarray,
    begins: np.ndarray,
    latest_ends: np.ndarray,
    values: np.ndarray,
    slots: np.ndarray,
    slot_length: int,
    totals: np.ndarray,
    known: np.ndarray,
    last: np.ndarray,
) -> None:
    """Add to `known` the time for which each value holds in each slot, and to `totals` value x time.

    `order` lists the readings from the latest to the earliest. Reading r holds `values[:, r]`, where NaN is
    unknown, from `begins[r]` until its station's next reading or `latest_ends[r]`. Slot number n begins at
    n x `slot_length`, and `slots` has the wanted numbers in rising order. `totals` and `known` are
    (variables, slots, stations). Whole numbers add up exactly. `last` gets each slot's last first value.
    """
    next_begins, first_row = np.full(totals.shape[2], np.iinfo(np.int64).max), len(slots)
    for reading in order:
        station, begin = stations[reading], begins[reading]
        end, next_begins[station] = min(next_begins[station], latest_ends[reading]), begin
        while first_row and (slots[first_row - 1] + 1) * slot_length > begin:
            first_row -= 1
        for row in range(first_row, len(slots)):
            time = min(end, (slots[row] + 1) * slot_length) - max(begin, slots[row] * slot_length)
            if time <= 0:
                break
            if np.isnan(last[row, station]):
                last[row, station] = values[0, reading]
            for variable in range(len(values)):
                value = values[variable, reading]
                if not np.isnan(value):
                    totals[variable, row, station] += value * time
                    known[variable, row, station] += time
