"""Figures by group. A group and a value share one integer, since a plain sort is the fastest way to group."""

import numpy as np
from scipy.sparse import csr_array

VALUE_BITS = 31
UNKNOWN = -1
"""Stands for a missing rider or duration. All others are numbers from 0 to 2**31 - 1."""


def rider_sets(group: np.ndarray, rider: np.ndarray, groups: int) -> csr_array:
    """(groups, riders): which riders each group has."""
    keys = _sorted_keys(group, rider)
    starts, riders = _unpacked(keys[np.diff(keys, prepend=UNKNOWN) > 0], groups)
    return csr_array((np.ones(len(riders), bool), riders, starts), shape=(groups, 1 << VALUE_BITS))


def count_riders(group: np.ndarray, rider: np.ndarray, groups: int) -> np.ndarray:
    return np.diff(rider_sets(group, rider, groups).indptr)


def medians(group: np.ndarray, value: np.ndarray, groups: int) -> np.ndarray:
    """NaN for a group without a known value."""
    starts, values = _unpacked(_sorted_keys(group, value), groups)
    counts, found = np.diff(starts), np.full(groups, np.nan)
    first, count = starts[:-1][counts > 0], counts[counts > 0]
    found[counts > 0] = values[first + (count - 1) // 2] / 2 + values[first + count // 2] / 2
    return found


def _sorted_keys(group: np.ndarray, value: np.ndarray) -> np.ndarray:
    is_known = value != UNKNOWN
    keys = group[is_known].astype(np.int64)
    keys <<= VALUE_BITS
    keys |= value[is_known]
    keys.sort()
    return keys


def _unpacked(keys: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each group begins among the values, and the values. It overwrites `keys`."""
    starts = np.searchsorted(keys, np.arange(groups + 1, dtype=np.int64) << VALUE_BITS)
    keys &= (1 << VALUE_BITS) - 1
    return starts, keys
