"""A small multilayer perceptron, trained by AdamW on whatever loss the caller gives the gradient of."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from bikeseg_pipeline.analysis.forecasts.cases import FOLDS
from bikeseg_pipeline.analysis.parallel import parallel_map

# From some rows' outputs and their numbers, the gradient of the loss by those outputs.
Gradient = Callable[[np.ndarray, np.ndarray], np.ndarray]
# Each layer's weights and biases, in turn.
Layers = list[np.ndarray]

BATCH = 512
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 1.0
INPUT_NOISE = 0.15
FEWEST_STEPS = 40


@dataclass(frozen=True)
class Ensemble:
    """One perceptron for each fold, trained on the other folds. Their outputs are averaged."""

    centre: np.ndarray
    spread: np.ndarray
    # Features are kept to the range that they had in training, as a perceptron extrapolates badly.
    least: np.ndarray
    most: np.ndarray
    members: list[Layers]

    @classmethod
    def train(
        cls,
        features: np.ndarray,
        folds: np.ndarray,
        gradient: Gradient,
        widths: tuple[int, ...],
        rows_per_step: int,
    ) -> tuple["Ensemble", np.ndarray]:
        """Also returns each row's outputs by the member that did not see it."""
        sample = features[:: len(features) // 20_000 + 1]
        is_known = ~np.isnan(sample)
        centre = np.nansum(sample, axis=0) / is_known.sum(axis=0, dtype=np.float32).clip(1)
        sample = np.where(is_known, sample, centre)
        least, most = np.quantile(sample, [0.001, 0.999], axis=0).astype(np.float32)
        spread = sample.std(axis=0).clip(1e-3)
        ensemble = cls(centre, spread, least, most, members=[])
        inputs = np.ascontiguousarray(ensemble._standardised(features))
        held_out = np.empty((len(inputs), widths[-1]), np.float32)
        steps = max(FEWEST_STEPS, len(inputs) // rows_per_step)

        def member(fold: int) -> Layers:
            is_held_out = folds == fold
            rows = np.flatnonzero(~is_held_out | is_held_out.all())
            layers = _descend(inputs, rows, gradient, widths, steps, np.random.default_rng(fold))
            held_out[is_held_out] = activations(layers, inputs[is_held_out])[-1]
            return layers

        ensemble.members.extend(parallel_map(member, range(FOLDS)))
        return ensemble, held_out

    def outputs(self, features: np.ndarray) -> np.ndarray:
        inputs = self._standardised(features)
        return np.mean([activations(layers, inputs)[-1] for layers in self.members], axis=0)

    def _standardised(self, features: np.ndarray) -> np.ndarray:
        inputs = features.clip(self.least, self.most)
        inputs -= self.centre
        inputs /= self.spread
        inputs[np.isnan(inputs)] = 0
        return inputs


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS rounds differently on several threads, and these products are too small to gain from them."""
    return _libraries().limit(limits=1, user_api="blas")


def activations(layers: Layers, inputs: np.ndarray) -> list[np.ndarray]:
    """The inputs, each hidden layer's values, and the outputs."""
    values = [inputs]
    for index in range(0, len(layers), 2):
        summed = values[-1] @ layers[index]
        summed += layers[index + 1]
        values.append(np.maximum(summed, 0, out=summed) if index + 2 < len(layers) else summed)
    return values


def backpropagate(layers: Layers, values: list[np.ndarray], by_output: np.ndarray) -> Layers:
    gradients: Layers = []
    for depth in range(len(values) - 2, -1, -1):
        gradients[:0] = values[depth].T @ by_output, by_output.sum(axis=0)
        if depth:
            by_output = by_output @ layers[2 * depth].T
            by_output *= values[depth] > 0
    return gradients


def _descend(
    inputs: np.ndarray,
    rows: np.ndarray,
    gradient: Gradient,
    widths: tuple[int, ...],
    steps: int,
    random: np.random.Generator,
) -> Layers:
    layers: Layers = []
    for before, after in pairwise((inputs.shape[1], *widths)):
        layers += (
            random.standard_normal((before, after), np.float32) / before**0.5,
            np.zeros(after, np.float32),
        )
    layers[-2] *= 0  # So that it begins by correcting nothing.
    means, squares = ([np.zeros_like(array) for array in layers] for _ in range(2))
    # Drawn once, as drawing for each batch would take as long as the step itself.
    noise = INPUT_NOISE * random.standard_normal((2 * BATCH, inputs.shape[1]), np.float32)

    for step in range(1, steps + 1):
        batch, offset = rows[random.integers(len(rows), size=BATCH)], random.integers(BATCH)
        values = activations(layers, inputs.take(batch, axis=0) + noise[offset : offset + BATCH])
        gradients = backpropagate(layers, values, gradient(values[-1], batch))
        rate = LEARNING_RATE * min(20 * step / steps, 1) * (1 - step / steps)
        unbiased = rate * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for array, slope, mean, square in zip(layers, gradients, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            if array.ndim == 2:
                array *= 1 - rate * WEIGHT_DECAY
            array -= unbiased * mean / (np.sqrt(square) + 1e-5)
    return layers
