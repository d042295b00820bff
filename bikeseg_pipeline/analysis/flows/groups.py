"""Figures by group. A group and a value share one integer, since a plain sort is the fastest way to group."""

import numpy as np
from scipy.sparse import csr_array

VALUE_BITS = 31
VALUE_MASK = (1 << VALUE_BITS) - 1
UNKNOWN = -1
"""Stands for a missing rider or duration. All others are numbers from 0 to 2**31 - 1."""


def some_riders(group: np.ndarray, rider: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The groups and riders once each, with no more than the `most` riders of any group.

    These tell as well as all trips do whether any groups have fewer riders than that together.
    """
    keys = _distinct(_sorted_keys(group, rider))
    groups = (keys >> VALUE_BITS).astype(np.int32)
    is_kept = np.ones(len(keys), bool)
    is_kept[most:] = groups[most:] != groups[:-most]
    return groups[is_kept], (keys[is_kept] & VALUE_MASK).astype(np.int32)


def rider_sets(group: np.ndarray, rider: np.ndarray, groups: int) -> csr_array:
    """(groups, riders): which riders each group has."""
    keys = _distinct(_sorted_keys(group, rider))
    entries = (np.ones(len(keys), bool), keys & VALUE_MASK, _starts(keys, groups))
    return csr_array(entries, shape=(groups, VALUE_MASK + 1))


def count_riders(group: np.ndarray, rider: np.ndarray, groups: int) -> np.ndarray:
    return np.diff(_starts(_distinct(_sorted_keys(group, rider)), groups))


def medians(group: np.ndarray, value: np.ndarray, groups: int) -> np.ndarray:
    """NaN for a group without a known value."""
    keys = _sorted_keys(group, value)
    starts = _starts(keys, groups)
    counts, found = np.diff(starts), np.full(groups, np.nan)
    first, count = starts[:-1][counts > 0], counts[counts > 0]
    found[counts > 0] = (keys[first + np.array([count - 1, count]) // 2] & VALUE_MASK).mean(axis=0)
    return found


def _sorted_keys(group: np.ndarray, value: np.ndarray) -> np.ndarray:
    keys = np.left_shift(group, VALUE_BITS, dtype=np.int64)
    keys |= value  # UNKNOWN has all bits set, so it stays what it is, and comes first.
    keys.sort()
    return keys[np.searchsorted(keys, 0) :]


def _distinct(keys: np.ndarray) -> np.ndarray:
    is_first = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
    return keys[is_first]


def _starts(keys: np.ndarray, groups: int) -> np.ndarray:
    return np.searchsorted(keys, np.arange(groups + 1, dtype=np.int64) << VALUE_BITS)
