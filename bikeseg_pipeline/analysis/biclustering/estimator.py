"""The scikit-learn face of the bicluster searches."""

import math
from numbers import Real
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, BiclusterMixin
from sklearn.utils.validation import check_is_fitted

from bikeseg_pipeline.analysis.biclustering.effect_grid import EffectGrid
from bikeseg_pipeline.analysis.biclustering.effects import Effect, Model
from bikeseg_pipeline.analysis.biclustering.inputs import prepare
from bikeseg_pipeline.analysis.biclustering.searches import Search, find_biclusters
from bikeseg_pipeline.analysis.biclustering.sweep import elbow_delta, sweep_grid
from bikeseg_pipeline.errors import BadInput, NotEnoughData
from bikeseg_pipeline.figures import biclusters as figures
from bikeseg_pipeline.figures.style import paper_figure

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

CURVES_DRAWN = 60


class FunctionalBiclustering(BiclusterMixin, BaseEstimator):
    """Find sets of stations x sets of days whose curves all lie near one template.

    A bicluster's template is the mean of its curves, and its H-score their mean squared difference from
    it. Biclusters have H <= delta, hold at least two curves, and share no cell. They are numbered from 1,
    largest first; number k is entry k - 1 of the attributes. There may be none.

    Parameters
    ----------
    delta : The largest H-score, in the curves' unit squared. None takes the elbow of a sweep.
    search : "largest_first" finds few, large biclusters; "paper" is the search of Galvani et al. (2020).
    station_effect, day_effect : What each station, or day, of a bicluster may add to its template: "none",
        a "constant" or a "curve". The H-score is of what these effects leave.
    max_shift : Each curve may run this many steps of T ahead of its template or behind it, in half steps.

    Attributes
    ----------
    rows_, columns_ : (biclusters, stations) and (biclusters, days) masks; `biclusters_` is the pair.
    labels_ : (stations, days), each curve's bicluster, or 0 if it is unassigned or unknown.
    templates_ : (biclusters, T), NaN at times that nearly no curve has.
    h_scores_ : (biclusters,)
    delta_ : The delta that was used.
    station_effects_, day_effects_ : For each bicluster, (its stations, T) and (its days, T), in the order of
        `get_indices`. The list is empty without that effect.
    shifts_ : (stations, days), the steps by which each curve is later than its template.

    >>> curves = [[[0, 1], [0, 1]], [[0, 1], [0, 1]], [[1, 0], [5, 5]]]
    >>> FunctionalBiclustering(delta=0.01).fit(curves).labels_.tolist()
    [[1, 1], [1, 1], [0, 0]]
    """

    def __init__(
        self,
        delta: float | None = 0.025,
        search: Search = "largest_first",
        *,
        station_effect: Effect = "none",
        day_effect: Effect = "none",
        max_shift: float = 0,
    ) -> None:
        self.delta = delta
        self.search = search
        self.station_effect = station_effect
        self.day_effect = day_effect
        self.max_shift = max_shift

    def fit(self, curves: ArrayLike, y: None = None) -> Self:
        """Search `curves` (stations, days, T). Those with a NaN are unknown, and left out of every score."""
        if self.delta is not None and not (isinstance(self.delta, Real) and 0 < self.delta < math.inf):
            raise ValueError(f"delta must be a positive number or None, not {self.delta!r}.")
        model = Model(self.station_effect, self.day_effect, self.max_shift)
        grid, source_rows, is_scored_time = prepare(curves, model)
        self.delta_ = float(self.delta or elbow_delta(sweep_grid(grid, self.search, scheduler=None)))
        found = find_biclusters(grid, self.delta_, self.search)

        def at_all_times(scored: np.ndarray) -> np.ndarray:
            whole = np.full((len(scored), len(is_scored_time)), np.nan)
            whole[:, is_scored_time] = scored
            return whole

        values = np.asarray(curves, dtype=np.float64)
        station_count, day_count = grid.is_known.shape
        self.rows_ = np.zeros((len(found), station_count), bool)
        self.columns_ = np.zeros((len(found), day_count), bool)
        self.labels_ = np.zeros((station_count, day_count), np.int64)
        self.shifts_ = np.zeros((station_count, day_count))
        self.templates_ = np.full((len(found), len(is_scored_time)), np.nan)
        self.h_scores_ = np.zeros(len(found))
        self.station_effects_, self.day_effects_ = [], []
        for index, block in enumerate(found):
            rows, columns = np.nonzero(grid.is_known[block.cells])
            stations, days = source_rows[block.stations[rows]], block.days[columns]
            self.rows_[index, stations] = self.columns_[index, days] = True
            self.labels_[stations, days] = index + 1
            if not isinstance(grid, EffectGrid):
                members = values[stations, days][:, is_scored_time]
                self.templates_[index, is_scored_time] = template = members.mean(axis=0)
                self.h_scores_[index] = np.square(members - template).mean()
                continue
            fit = grid.fit(block)
            self.templates_[index, is_scored_time], self.h_scores_[index] = fit.template, fit.h_score
            self.shifts_[stations, days] = fit.shifts[rows, columns]
            if model.station_effect != "none":
                in_order = np.argsort(source_rows[block.stations])
                self.station_effects_.append(at_all_times(fit.station_effects[in_order]))
            if model.day_effect != "none":
                self.day_effects_.append(at_all_times(fit.day_effects[np.argsort(block.days)]))
        return self

    def plot(self, curves: ArrayLike | None = None, top: int = 9) -> "Figure":
        """The templates of the largest biclusters. Given the fitted `curves`, some lie behind each."""
        check_is_fitted(self)
        if not len(templates := self.templates_[:top]):
            raise NotEnoughData("there is no bicluster to draw: try a larger delta")
        members = [templates[:0]] * len(templates)
        if curves is not None:
            if (values := np.asarray(curves, float)).shape != (*self.labels_.shape, templates.shape[1]):
                raise BadInput(f"curves must be those that were fitted, but has the shape {values.shape}.")
            members = [values[self.labels_ == number + 1] for number in range(len(templates))]
            members = [own[:: -(-len(own) // CURVES_DRAWN)] for own in members]
        sizes = np.bincount(self.labels_.ravel())[1 : top + 1]
        titles = [f"Bicluster {number} ({size:,}\u00a0curves)" for number, size in enumerate(sizes, 1)]
        return paper_figure(figures.templates(members, templates, titles))
