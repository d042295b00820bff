"""What a search needs of a stations x days grid of curves, whichever model its biclusters follow."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np


class Block(NamedTuple):
    """Some stations times some days, as positions in a grid, and the number of known curves there."""

    stations: np.ndarray
    days: np.ndarray
    size: int

    @property
    def cells(self) -> tuple[np.ndarray, np.ndarray]:
        return self.stations[:, None], self.days


@dataclass(frozen=True)
class Grid(ABC):
    """`cells` is (stations, days, width): each curve as the model's kernels read it, zero where unknown."""

    cells: np.ndarray
    is_known: np.ndarray

    @cached_property
    def flat(self) -> np.ndarray:
        return self.cells.reshape(-1, self.cells.shape[2])

    def block(self, stations: np.ndarray, days: np.ndarray) -> Block:
        return Block(stations, days, int(self.is_known[stations[:, None], days].sum()))

    def part(self, block: Block) -> Self:
        return replace(self, cells=self.cells[block.cells], is_known=self.is_known[block.cells])

    def variance(self) -> float:
        """The H-score of the whole grid."""
        return self.h_score(self.block(*map(np.arange, self.is_known.shape)))

    @abstractmethod
    def h_score(self, block: Block) -> float: ...

    @abstractmethod
    def grow(self, is_free: np.ndarray, seed: int, delta: float) -> tuple[Block, int]:
        """A large bicluster of free cells around the seed cell, and the number of cells visited for it."""

    @abstractmethod
    def carve(self, stations: np.ndarray, days: np.ndarray, delta: float) -> Block:
        """The bicluster that the paper's deletions and additions leave of a submatrix."""

    def exchange_stations(self, blocks: list[Block], delta: float) -> list[Block]:
        """Biclusters on the same days that cover more curves, if the model has a way to find them."""
        return blocks
