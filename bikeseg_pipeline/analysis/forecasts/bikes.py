"""The model of bikes: their mean, an 80 % interval, and the chances of empty and of full."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from bikeseg_pipeline.analysis.forecasts import lookback
from bikeseg_pipeline.analysis.forecasts.bike_features import BikeFeatures
from bikeseg_pipeline.analysis.forecasts.cases import LONGEST_SILENCE, Cases, folds_of, training_cases
from bikeseg_pipeline.analysis.forecasts.features import SPAN_SLOTS, as_matrix, in_chunks, known
from bikeseg_pipeline.analysis.forecasts.perceptron import Ensemble
from bikeseg_pipeline.analysis.forecasts.spans import BANDS, HIGH, LOW, STEPS

COLUMNS = ("bikes", "bikes_low", "bikes_high", "p_empty", "p_full")
WIDTHS = (96, 48)
# The perceptron's outputs: the interval's reach below and above the mean, the log odds of empty and of full,
# and the weight of each guess.
_REACH, _ODDS, _WEIGHTS = slice(0, 2), slice(2, 4), slice(4, None)
# The last steps of the bands of horizons. Longer ones, from an old reading, make a band of their own.
_BAND_ENDS = np.array([*BANDS.values(), LONGEST_SILENCE])


class Rows(NamedTuple):
    """One for each target of each case."""

    features: np.ndarray
    guesses: np.ndarray
    now: np.ndarray
    ceiling: np.ndarray
    steps: np.ndarray


@dataclass(frozen=True)
class BikeModel:
    ensemble: Ensemble
    # The root mean square change in each band of horizons. The perceptron works in these units.
    scales: np.ndarray
    # What each end of the interval is moved outwards in each band, so that it holds 80 % of unseen outcomes.
    margins: np.ndarray

    @classmethod
    def fit(cls, source: BikeFeatures) -> "BikeModel":
        cases = training_cases(source.bikes)
        is_seen = ~np.isnan(cases.outcomes(source.bikes)).ravel()
        rows = Rows(*(each[is_seen] for each in in_chunks(lambda part: _rows(source, part), cases)))
        bikes, empty, full = (
            cases.outcomes(v).ravel()[is_seen] for v in (source.bikes, source.empty, source.full)
        )
        band = _band(rows.steps)
        squares, counts = (np.bincount(band, v, len(_BAND_ENDS)) for v in ((bikes - rows.now) ** 2, None))
        scales = np.maximum.accumulate(np.sqrt(squares / counts.clip(1)).clip(0.1))
        change, happened = (bikes - rows.now) / _scale(scales, rows.steps), np.column_stack([empty, full])
        guesses = _in_units(rows.guesses, scales)

        def gradient(outputs: np.ndarray, batch: np.ndarray) -> np.ndarray:
            """Of the squared error, the two pinball losses and the two log losses."""
            batch_guesses, by_output = guesses.take(batch, axis=0), np.empty_like(outputs)
            mean, below, above = _heads(outputs, batch_guesses)
            error = change[batch] - mean
            by_output[:, 0], by_output[:, 1] = LOW - (error < -below), (error < above) - HIGH
            by_output[:, _REACH] *= expit(outputs[:, _REACH])
            by_output[:, _ODDS] = expit(outputs[:, _ODDS]) - happened[batch]
            by_output[:, _WEIGHTS] = -error[:, None] * batch_guesses
            return by_output

        start = np.zeros(4 + guesses.shape[1])
        start[_ODDS] = logit(happened.mean(axis=0).clip(1e-4, 1 - 1e-4))
        folds = folds_of(cases).ravel()[is_seen]
        ensemble, held_out = Ensemble.train(rows.features, folds, gradient, start, WIDTHS)
        mean, below, above = _in_bikes(held_out, rows, scales)
        return cls(ensemble, scales, _margins(bikes, mean, below, above, band))

    def predict(self, source: BikeFeatures, cases: Cases) -> np.ndarray:
        """(COLUMNS, cases, targets)."""

        def forecast(part: Cases) -> tuple[np.ndarray, ...]:
            rows = _rows(source, part)
            outputs, margin = self.ensemble.outputs(rows.features), self.margins[_band(rows.steps)]
            mean, below, above = _in_bikes(outputs, rows, self.scales)
            low = (mean - below - margin).clip(0, mean)
            high = (mean + above + margin).clip(mean, rows.ceiling)
            chances = expit(outputs[:, _ODDS].astype(float))
            p_empty = chances[:, 0] / chances.sum(axis=1).clip(1)
            return mean, low, high, p_empty, np.minimum(chances[:, 1], 1 - p_empty)

        return np.reshape(in_chunks(forecast, cases), (len(COLUMNS), *cases.target.shape))

    def to_plain(self) -> dict[str, Any]:
        return self.ensemble.to_plain() | {"scales": self.scales.tolist(), "margins": self.margins.tolist()}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "BikeModel":
        return cls(Ensemble.from_plain(plain), np.array(plain["scales"]), np.array(plain["margins"]))


def _rows(source: BikeFeatures, cases: Cases) -> Rows:
    guesses, amounts, others = source.describe(cases)
    squashed = [np.arcsinh(values / 2) for values in (guesses | amounts).values()]
    now = cases.latest(source.last_bikes)
    # Some stations take more bikes than they have docks.
    most = lookback.trailing(source.bikes, cases, SPAN_SLOTS[2:3])[2, 0]
    ceiling = known(np.maximum(source.capacity[cases.row], np.maximum(most, now)), np.inf)
    return Rows(
        as_matrix([*squashed, *others.values()], cases),
        as_matrix([known(values, 0) for values in guesses.values()], cases),
        now.repeat(cases.target.shape[1]),
        ceiling.repeat(cases.target.shape[1]),
        cases.steps.ravel(),
    )


def _band(steps: np.ndarray) -> np.ndarray:
    return np.searchsorted(_BAND_ENDS[:-1], steps)


def _scale(scales: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Each band's scale holds at its middle. Before the first, it shrinks as a random walk's does."""
    middles = (np.append(0, _BAND_ENDS[:-1]) + _BAND_ENDS.clip(max=3 * STEPS) + 1) / 2
    return np.sqrt(np.interp(steps, np.append(0.5, middles), np.append(0, scales) ** 2)).astype(np.float32)


def _in_units(guesses: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """The guesses in units of the usual change in a day, after a constant one."""
    in_units = np.ones((len(guesses), guesses.shape[1] + 1), np.float32)
    in_units[:, 1:] = guesses * np.float32(0.5 / scales[-2])
    return in_units


def _heads(outputs: np.ndarray, guesses: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean change, and how far the interval reaches below and above it."""
    reach = np.logaddexp(0, outputs[:, _REACH])
    return np.einsum("ij,ij->i", outputs[:, _WEIGHTS], guesses), reach[:, 0], reach[:, 1]


def _in_bikes(
    outputs: np.ndarray, rows: Rows, scales: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    change, below, above = _heads(outputs, _in_units(rows.guesses, scales)) * _scale(scales, rows.steps)
    return (rows.now + change).clip(0, rows.ceiling), below, above


def _margins(
    bikes: np.ndarray, mean: np.ndarray, below: np.ndarray, above: np.ndarray, band: np.ndarray
) -> np.ndarray:
    """Conformalised quantile regression (Romano, Patterson and Candès, 2019), in each band."""
    outside = np.maximum(mean - below - bikes, bikes - mean - above).astype(float)
    return np.array(
        [
            np.quantile(outside[band == each], HIGH - LOW) if (band == each).any() else 0.0
            for each in range(len(_BAND_ENDS))
        ]
    )
