"""The best fixed mix of simple guesses at each horizon. The perceptron only corrects it."""

from dataclasses import dataclass

import numpy as np

from bikeseg_pipeline.analysis.forecasts.cases import FOLDS

# The steps ahead at which weights are fitted. They are interpolated in between.
KNOTS = np.array([1, 3, 9, 27, 72, 216])
# Penalties on the weights, and on their differences from knot to knot, each worth this many rows.
RIDGE_ROWS = 10
SMOOTHING_ROWS = 30
MOST_ROWS = 100_000
LEAST_SCALE = 0.1


@dataclass(frozen=True)
class Blend:
    weights: np.ndarray  # (knots, guesses)
    scales: np.ndarray  # (knots,): the root mean square error on unseen days.

    @classmethod
    def fit(
        cls, guesses: np.ndarray, outcome: np.ndarray, steps: np.ndarray, folds: np.ndarray
    ) -> tuple["Blend", np.ndarray]:
        """Ridge regression of the `outcome`. Also returns each row's estimate by the other folds."""
        shares, sample = _shares(steps), slice(None, None, len(steps) // MOST_ROWS * 2 + 1)
        grams, moments = [], []
        for fold in range(FOLDS):
            rows = np.arange(len(steps))[sample][folds[sample] == fold]
            design = np.einsum("ik,ig->ikg", shares[rows], guesses[rows], dtype=float)
            design = design.reshape(len(rows), len(KNOTS) * guesses.shape[1])
            grams.append(design.T @ design)
            moments.append(design.T @ outcome[rows])
        differences = np.diff(np.eye(len(KNOTS)), axis=0)
        penalty = np.kron(
            RIDGE_ROWS * np.eye(len(KNOTS)) + SMOOTHING_ROWS * differences.T @ differences,
            np.diag(np.mean(guesses[sample] ** 2, axis=0) + 1e-3),
        )

        def solve(gram: np.ndarray, moment: np.ndarray) -> np.ndarray:
            return np.linalg.solve(gram + penalty, moment).reshape(len(KNOTS), -1).astype(np.float32)

        gram, moment, held_out = np.sum(grams, axis=0), np.sum(moments, axis=0), np.empty_like(outcome)
        for fold in range(FOLDS):
            weights, rows = solve(gram - grams[fold], moment - moments[fold]), folds == fold
            held_out[rows] = np.vecdot(shares[rows] @ weights, guesses[rows])
        scales = np.sqrt((outcome - held_out) ** 2 @ shares / shares.sum(axis=0).clip(1))
        return cls(solve(gram, moment), np.maximum.accumulate(scales.clip(LEAST_SCALE))), held_out

    def of(self, guesses: np.ndarray, steps: np.ndarray) -> np.ndarray:
        return np.vecdot(_shares(steps) @ self.weights, guesses)

    def scale(self, steps: np.ndarray) -> np.ndarray:
        return _shares(steps) @ self.scales


def _shares(steps: np.ndarray) -> np.ndarray:
    """Each row's share in each knot: (rows, knots)."""
    ahead = np.log(np.arange(1, KNOTS[-1] + 1))
    table = np.column_stack([np.interp(ahead, np.log(KNOTS), knot) for knot in np.eye(len(KNOTS))])
    return table.astype(np.float32).take(steps - 1, axis=0, mode="clip")
