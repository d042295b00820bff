"""The search of Galvani, Torti, Menafoglio and Vantini (2020): Cheng and Church's, for curves."""

import numpy as np

from bikeseg_pipeline.analysis.biclustering.free_submatrices import maximal_free_submatrices
from bikeseg_pipeline.analysis.biclustering.grid import Block, Grid


def search_as_in_paper(grid: Grid, delta: float) -> list[Block]:
    """Biclusters in the order found: each from the largest free submatrix that yields one."""
    is_free = np.ones_like(grid.is_known)
    barren: set[bytes] = set()
    found = []
    while True:
        for key, has_day in maximal_free_submatrices(is_free):
            if key in barren:
                continue
            block = grid.carve(
                np.flatnonzero(is_free[:, has_day].all(axis=1)), np.flatnonzero(has_day), delta
            )
            if block.size >= 2:
                found.append(block)
                is_free[block.cells] = False
                break
            barren.add(key)
        else:
            return found
