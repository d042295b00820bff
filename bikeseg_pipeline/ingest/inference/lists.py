"""Lists of stations: positions, and labels without repeats."""

import numpy as np

from bikeseg_pipeline.ingest.inference.columns import NEARLY_ALL
from bikeseg_pipeline.ingest.inference.counts import counts_in, rises
from bikeseg_pipeline.ingest.inference.guess import Guess, either


def guess_list(guess: Guess) -> bool:
    """A row for each station, with its position."""
    if not guess.choose_position([column for column in guess.columns if column.is_coordinate]):
        return False
    labels = [label for label in guess.labels if label.distinct >= NEARLY_ALL * len(label.codes)]
    if not (station := guess.choose_id_and_name(labels)):
        return False
    sizes = [c for c in counts_in(guess) if c is not station and 4 <= np.nanmedian(c.number) <= 100]
    sizes = guess.hinted("docks", sizes) or [size for size in sizes if not rises(size)]
    if named := guess.named("capacity"):
        guess.assign("capacity", named)
    elif len(sizes) == 1:
        guess.assumptions.append(
            f"whether {guess.assign('capacity', sizes[0])} is the capacity; it is taken so"
        )
    else:
        guess.assumptions.append(f"whether capacity is {either(sizes) or 'any column'}; none is read as such")
    return True
