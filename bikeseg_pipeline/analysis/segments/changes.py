"""Stations whose use changed abruptly within the period, as when a metro line opens beside them."""

from dataclasses import replace

import numpy as np

from bikeseg_pipeline.analysis.segments.comparison import fill_from_typical, weighted_parts
from bikeseg_pipeline.analysis.segments.profiles import Profiles

MOST_BLOCKS, DAYS_PER_BLOCK = 8, 6
# A fortnight of holidays or a fair is no change of use, so it must have lasted for three blocks.
BLOCKS_BEFORE, BLOCKS_AFTER = 2, 3
# The earlier days fade out over these ranges of the squared change: over its noise, and over the variance
# between the stations. At a single threshold, a station near it would change segment back and forth.
F_RATIOS, SIZES = (4, 10), (0.5, 1.25)
LEAST_RELEVANCE = 0.01


def since_last_change(profiles: Profiles) -> Profiles:
    """Let such a station count only from its change, as a mean over both uses would be true of neither.

    The period is cut into runs of about a week, and each border between them is tested as a change point.
    """
    count = min(MOST_BLOCKS, int(np.count_nonzero(profiles.day_weights)) // DAYS_PER_BLOCK)
    if count < BLOCKS_BEFORE + BLOCKS_AFTER or any(len(kind.days) < count for kind in profiles.kinds):
        return profiles
    blocks = profiles.blocks(count)
    means = profiles.mean_days(blocks * profiles.day_weights)
    series = np.array(
        [np.hstack(weighted_parts(profiles, fill_from_typical(profiles, days))) for days in means]
    )
    series -= series.mean(axis=1, keepdims=True)  # What all stations share, such as a larger fleet.
    between_stations = series.mean(axis=0).var(axis=0).sum()

    ratios, sizes = np.zeros((2, *series.shape[:2]))
    for split in range(BLOCKS_BEFORE, count - BLOCKS_AFTER + 1):
        before, after = series[:split], series[split:]
        change = ((after.mean(axis=0) - before.mean(axis=0)) ** 2).sum(axis=1)
        within = sum(len(side) * side.var(axis=0).sum(axis=1) for side in (before, after)) / (count - 2)
        noise = within * (1 / len(before) + 1 / len(after))
        ratios[split], sizes[split] = change / (noise + 1e-9), change / (between_stations + 1e-9)
    first_block = ratios.argmax(axis=0)
    size = sizes[first_block, np.arange(len(first_block))]
    evidence = np.interp(ratios.max(axis=0), F_RATIOS, (0, 1)) * np.interp(size, SIZES, (0, 1))
    is_before = blocks.argmax(axis=0) < first_block[:, None]
    return replace(profiles, relevance=(1 - evidence[:, None] * is_before).clip(LEAST_RELEVANCE))
