"""The grid of the plain model, in which a bicluster's curves are its template plus noise."""

from typing import Self

import numpy as np

from bikeseg_pipeline.analysis.biclustering.carving import carve
from bikeseg_pipeline.analysis.biclustering.exchange import exchange_stations
from bikeseg_pipeline.analysis.biclustering.grid import Block, Grid
from bikeseg_pipeline.analysis.biclustering.growth import grow
from bikeseg_pipeline.analysis.biclustering.moments import COUNT, SQUARES, WIDTH_MULTIPLE, h_score


class PlainGrid(Grid):
    """Its cells are the curves' moments; see that module."""

    @classmethod
    def of(cls, curves: np.ndarray, is_known: np.ndarray) -> Self:
        """`curves` (stations, days, T) is overwritten."""
        stations, days, times = curves.shape
        # Centred on one curve, so that sums of squares keep their precision; scaled to make them means.
        curves -= curves.reshape(-1, times)[np.flatnonzero(is_known)[is_known.sum() // 2]].copy()
        curves *= is_known[:, :, None] / np.sqrt(times)
        moments = np.zeros((stations, days, -(-(times + 2) // WIDTH_MULTIPLE) * WIDTH_MULTIPLE))
        moments[:, :, :times] = curves
        moments[:, :, SQUARES] = np.einsum("sdt,sdt->sd", curves, curves)
        moments[:, :, COUNT] = is_known
        return cls(moments, is_known)

    def variance(self) -> float:
        return h_score(self.cells.sum(axis=(0, 1)))

    def h_score(self, block: Block) -> float:
        return h_score(self.cells[block.cells].sum(axis=(0, 1)))

    def grow(self, is_free: np.ndarray, seed: int, delta: float) -> tuple[Block, int]:
        stations, days, size, visits = grow(self.flat, is_free.ravel(), is_free.shape[1], seed, delta)
        return Block(stations, days, size), visits

    def carve(self, stations: np.ndarray, days: np.ndarray, delta: float) -> Block:
        lines = np.concatenate([stations * self.is_known.shape[1], days])
        is_in, size = carve(self.flat, lines, len(stations), delta)
        return Block(stations[is_in[: len(stations)]], days[is_in[len(stations) :]], size)

    def exchange_stations(self, blocks: list[Block], delta: float) -> list[Block]:
        return exchange_stations(self.cells, blocks, delta)
