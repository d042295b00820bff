"""Forward-filled values, each of which holds for a stretch of time, summed up by station and slot."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def add_forward_filled(
    stations: np.ndarray,
    begins: np.ndarray,
    ends: np.ndarray,
    values: np.ndarray,
    slots: np.ndarray,
    slot_length: int,
    totals: np.ndarray,
    known: np.ndarray,
    latest: np.ndarray,
) -> None:
    """Add to `known` the time for which each value holds in each slot, and to `totals` value x time.

    Reading r holds `values[:, r]`, where NaN is unknown, from `begins[r]` to `ends[r]`. Slot number n begins
    at n x `slot_length`, and `slots` has the wanted numbers in rising order. `totals` and `known` are
    (stations, slots, variables). Whole numbers add up exactly, so their order does not matter.
    `latest` is (stations, slots, 2), and gets the beginning and the first value of each slot's last reading.
    """
    row = 0
    for reading, station in enumerate(stations):
        begin, end = begins[reading], ends[reading]
        if slots[row] != begin // slot_length:
            row = np.searchsorted(slots, begin // slot_length)
        while row < len(slots) and slots[row] * slot_length < end:
            time = min(end, (slots[row] + 1) * slot_length) - max(begin, slots[row] * slot_length)
            for variable, value in enumerate(values[:, reading]):
                if not np.isnan(value):
                    totals[station, row, variable] += value * time
                    known[station, row, variable] += time
            if not latest[station, row, 0] > begin:
                latest[station, row, 0], latest[station, row, 1] = begin, values[0, reading]
            row += 1
        row = max(row - 1, 0)
