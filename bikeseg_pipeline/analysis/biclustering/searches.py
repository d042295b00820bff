"""The searches by name. A new search is a function of a grid and a delta, listed here and in the settings."""

from typing import Literal

from bikeseg_pipeline.analysis.biclustering.grid import Block, Grid
from bikeseg_pipeline.analysis.biclustering.largest_first import search_largest_first
from bikeseg_pipeline.analysis.biclustering.paper import search_as_in_paper

Search = Literal["largest_first", "paper"]
SEARCHES = {"largest_first": search_largest_first, "paper": search_as_in_paper}


def find_biclusters(grid: Grid, delta: float, search: Search) -> list[Block]:
    """Biclusters with H <= delta that share no cell, from the largest to the smallest."""
    if search not in SEARCHES:
        raise ValueError(f"search must be one of {', '.join(SEARCHES)}, not {search!r}.")
    # The margin keeps H within delta however its sum is rounded.
    found = SEARCHES[search](grid, delta * (1 - 1e-9))
    return sorted(found, key=lambda block: -block.size)
