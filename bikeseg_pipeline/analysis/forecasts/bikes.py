"""The model of bikes: their mean, an 80 % interval, and the chances of empty and of full.

Blends of simple guesses give a first forecast, and perceptrons correct it and give the interval.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from bikeseg_pipeline.analysis.forecasts.bike_features import BikeFeatures
from bikeseg_pipeline.analysis.forecasts.blend import Blend
from bikeseg_pipeline.analysis.forecasts.cases import BAND_COUNT, Cases, band_of, folds_of, training_cases
from bikeseg_pipeline.analysis.forecasts.features import as_matrix, in_chunks, known
from bikeseg_pipeline.analysis.forecasts.perceptron import Ensemble
from bikeseg_pipeline.analysis.forecasts.spans import HIGH, HISTORY_DAYS, LOW, SLOTS_PER_DAY

COLUMNS = ("bikes", "bikes_low", "bikes_high", "p_empty", "p_full")
WIDTHS = (96, 48)
ROWS_PER_STEP = 160
# With this much history, half of the correction to the mean is applied.
HALF_TRUST_STATION_DAYS = 50
# A few days show little of how days differ, so the interval aims higher: at 85 % after two days.
CAUTION_DAYS = 0.1
# A blend of chances can pass 0 and 1, so it is kept this far inside.
LEAST_CHANCE = 0.01
# Above this chance of empty, the interval reaches down to no whole bike.
OFTEN_EMPTY = 0.3
# A perceptron's outputs: the interval's reach below and above the mean, a shift and a stretch of the
# log odds of empty and of full, and the weights of the terms that it adds to the mean.
_REACH, _SHIFT, _STRETCH, _WEIGHTS = slice(0, 2), slice(2, 4), slice(4, 6), slice(6, None)


class Rows(NamedTuple):
    """One for each target of each case."""

    features: np.ndarray
    change_guesses: np.ndarray
    empty_guesses: np.ndarray
    full_guesses: np.ndarray
    now: np.ndarray
    ceiling: np.ndarray
    steps: np.ndarray

    @classmethod
    def of(cls, source: BikeFeatures, cases: Cases) -> "Rows":
        found = source.describe(cases)
        squashed = [np.arcsinh(values / 2) for values in (found.change | found.amounts).values()]
        return cls(
            as_matrix([*squashed, *(found.empty | found.full | found.others).values()], cases),
            as_matrix([known(values, 0) for values in found.change.values()], cases),
            as_matrix(
                [known(values, found.empty["of_week_empty"]) for values in found.empty.values()], cases
            ),
            as_matrix([known(values, found.full["of_week_full"]) for values in found.full.values()], cases),
            cases.latest(source.last_bikes).repeat(cases.target.shape[1]),
            source.ceiling(cases).repeat(cases.target.shape[1]),
            cases.steps.ravel(),
        )

    @property
    def guesses(self) -> tuple[np.ndarray, ...]:
        return self.change_guesses, self.empty_guesses, self.full_guesses


class FirstForecast(NamedTuple):
    bikes: np.ndarray
    # Its usual error. Perceptrons work in this unit, so that all horizons count alike.
    scale: np.ndarray
    log_odds: np.ndarray  # (rows, 2)
    # What may be added to the bikes: a constant, the forecast change itself, and each guess.
    terms: np.ndarray

    @classmethod
    def of(cls, rows: Rows, blended: list[np.ndarray], change_blend: Blend) -> "FirstForecast":
        change, *chances = blended
        bikes, scale = (rows.now + change).clip(0, rows.ceiling), change_blend.scale(rows.steps)
        terms = np.ones((len(bikes), 2 + rows.change_guesses.shape[1]), np.float32)
        terms[:, 1], terms[:, 2:] = (
            (bikes - rows.now) / scale,
            rows.change_guesses / change_blend.scales[-1] / 3,
        )
        return cls(bikes, scale, logit(np.column_stack(chances).clip(LEAST_CHANCE, 1 - LEAST_CHANCE)), terms)

    def inputs(self, rows: Rows) -> np.ndarray:
        own = np.arcsinh(
            [
                self.terms[:, 1],
                self.bikes / self.scale,
                np.minimum(rows.ceiling - self.bikes, 99) / self.scale,
            ]
        )
        return np.concatenate([rows.features.T, own, self.log_odds.T]).T


@dataclass(frozen=True)
class BikeModel:
    blends: list[Blend]  # Of the change in bikes, the chance of empty, and that of full.
    ensemble: Ensemble
    # The share of the correction to the mean that is applied: what held on unseen days, less if few.
    trust: float
    # How far each end of the interval is moved outwards in each band, to hold 80 % of unseen outcomes.
    margins: np.ndarray

    @classmethod
    def fit(cls, source: BikeFeatures, max_cases: int) -> "BikeModel":
        rows, folds, (bikes, empty, full) = training_rows(source, max_cases)
        outcomes = zip(rows.guesses, (bikes - rows.now, empty, full), strict=True)
        fitted = [Blend.fit(guesses, outcome, rows.steps, folds) for guesses, outcome in outcomes]
        blends = [blend for blend, _ in fitted]
        first = FirstForecast.of(rows, [held_out for _, held_out in fitted], blends[0])
        residual, happened = (bikes - first.bikes) / first.scale, np.column_stack([empty, full])

        def gradient(outputs: np.ndarray, batch: np.ndarray) -> np.ndarray:
            given = (first.terms, first.log_odds, residual, happened)
            return loss_gradient(outputs, *(each.take(batch, axis=0) for each in given))

        count = _WEIGHTS.start + first.terms.shape[1]
        ensemble, held_out = Ensemble.train(
            first.inputs(rows), folds, gradient, (*WIDTHS, count), ROWS_PER_STEP
        )
        correction, below, above = _heads(held_out, first.terms)
        station_days = np.isfinite(source.bikes).sum() / SLOTS_PER_DAY
        slope = np.clip(correction @ residual / (correction @ correction + 1e-6), 0, 1)
        trust = float(slope * station_days / (station_days + HALF_TRUST_STATION_DAYS))
        error = bikes - (first.bikes + trust * correction * first.scale).clip(0, rows.ceiling)
        # The interval always includes the mean, so an outcome is measured against its own side alone.
        reach = np.select([error < 0, error > 0], [below, above], np.maximum(below, above))
        outside = np.abs(error) - reach * first.scale
        days = np.isfinite(source.bikes).any(axis=0).sum() / SLOTS_PER_DAY
        coverage = HIGH - LOW + CAUTION_DAYS * max(1 / days - 1 / HISTORY_DAYS, 0)
        return cls(blends, ensemble, trust, _margins(outside, band_of(rows.steps), coverage))

    def predict(self, source: BikeFeatures, cases: Cases) -> np.ndarray:
        """(COLUMNS, cases, targets)."""
        columns = in_chunks(lambda part: self._forecast(Rows.of(source, part)), cases)
        return np.reshape(columns, (len(COLUMNS), *cases.target.shape))

    def _forecast(self, rows: Rows) -> tuple[np.ndarray, ...]:
        blended = [blend.of(each, rows.steps) for blend, each in zip(self.blends, rows.guesses, strict=True)]
        first = FirstForecast.of(rows, blended, self.blends[0])
        outputs, margin = self.ensemble.outputs(first.inputs(rows)), self.margins[band_of(rows.steps)]
        correction, below, above = _heads(outputs, first.terms) * first.scale
        mean = (first.bikes + self.trust * correction).clip(0, rows.ceiling)
        low, high = (mean - below - margin).clip(0, mean), (mean + above + margin).clip(mean, rows.ceiling)
        chances = _chances(outputs, first.log_odds).astype(float)
        p_empty = chances[:, 0] / chances.sum(axis=1).clip(1)
        # There is no such rule for full, as broken docks and bikes make a station full at any level.
        low = np.where(p_empty > OFTEN_EMPTY, np.minimum(low, 0.5), low)
        return mean, low, high, p_empty, np.minimum(chances[:, 1], 1 - p_empty)


def training_rows(source: BikeFeatures, max_cases: int) -> tuple[Rows, np.ndarray, list[np.ndarray]]:
    """The rows whose outcome is known, their folds, and the outcomes: bikes, empty and full."""
    cases = training_cases(source.bikes, max_cases)
    outcomes = [cases.outcomes(values).ravel() for values in (source.bikes, source.empty, source.full)]
    is_seen = ~np.isnan(outcomes[0])
    rows = Rows(*(each[is_seen] for each in in_chunks(lambda part: Rows.of(source, part), cases)))
    return rows, folds_of(cases).ravel()[is_seen], [each[is_seen] for each in outcomes]


def loss_gradient(
    outputs: np.ndarray, terms: np.ndarray, log_odds: np.ndarray, residual: np.ndarray, happened: np.ndarray
) -> np.ndarray:
    """Of half the squared error, two pinball losses and two log losses. Only the first moves the mean."""
    correction, below, above = _heads(outputs, terms)
    error, gradient = residual - correction, np.empty_like(outputs)
    gradient[:, 0], gradient[:, 1] = LOW - (error < -below), (error < above) - HIGH
    gradient[:, _REACH] *= expit(outputs[:, _REACH])
    gradient[:, _SHIFT] = _chances(outputs, log_odds) - happened
    gradient[:, _STRETCH] = gradient[:, _SHIFT] * log_odds / 2
    gradient[:, _WEIGHTS] = -error[:, None] * terms
    return gradient


def _heads(outputs: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The correction to the mean, and how far the interval reaches below and above the mean."""
    reach = np.logaddexp(0, outputs[:, _REACH])
    return np.einsum("ij,ij->i", outputs[:, _WEIGHTS], terms), reach[:, 0], reach[:, 1]


def _chances(outputs: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    return expit(log_odds * (1 + outputs[:, _STRETCH] / 2) + outputs[:, _SHIFT])


def _margins(outside: np.ndarray, band: np.ndarray, coverage: float) -> np.ndarray:
    """Conformalised quantile regression, from how far each unseen outcome lay outside its interval."""
    bands = (outside[band == each] for each in range(BAND_COUNT))
    return np.array([np.quantile(each, coverage) if len(each) else 0 for each in bands], np.float32)
