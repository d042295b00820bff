import numpy as np
from scipy.optimize import approx_fprime

from bikeseg_pipeline.analysis.forecasts.bikes import loss_gradient
from bikeseg_pipeline.analysis.forecasts.perceptron import activations, backpropagate


def test_backpropagation_agrees_with_finite_differences():
    random = np.random.default_rng(0)
    layers = [random.normal(size=shape) for shape in ((3, 5), 5, (5, 4), 4, (4, 2), 2)]
    inputs, wanted = random.normal(size=(7, 3)), random.normal(size=(7, 2))

    def loss(flat, index):
        w1, b1, w2, b2, w3, b3 = (flat.reshape(a.shape) if i == index else a for i, a in enumerate(layers))
        return ((((inputs @ w1 + b1).clip(0) @ w2 + b2).clip(0) @ w3 + b3 - wanted) ** 2).sum() / 2

    values = activations(layers, inputs)
    for index, gradient in enumerate(backpropagate(layers, values, values[-1] - wanted)):
        np.testing.assert_allclose(
            gradient.ravel(), approx_fprime(layers[index].ravel(), loss, 1e-7, index), atol=1e-3
        )


def test_the_gradient_of_the_loss_agrees_with_finite_differences():
    random = np.random.default_rng(0)
    outputs, terms, log_odds = (random.normal(size=(20, width)) for width in (9, 3, 2))
    residual, happened = 2 * random.normal(size=20), random.integers(2, size=(20, 2))
    error = residual - (outputs[:, 6:] * terms).sum(axis=1)

    def loss(flat):
        out = flat.reshape(outputs.shape)
        below, above = np.log1p(np.exp(out[:, :2])).T
        pinball = sum(
            np.maximum(q * (error - end), (q - 1) * (error - end)) for q, end in ((0.1, -below), (0.9, above))
        )
        chance = 1 / (1 + np.exp(-log_odds * (1 + out[:, 4:6] / 2) - out[:, 2:4]))
        log_loss = -np.log(np.where(happened, chance, 1 - chance))
        return ((residual - (out[:, 6:] * terms).sum(axis=1)) ** 2 / 2 + pinball).sum() + log_loss.sum()

    gradient = loss_gradient(outputs, terms, log_odds, residual, happened)
    np.testing.assert_allclose(gradient.ravel(), approx_fprime(outputs.ravel(), loss, 1e-7), atol=1e-4)
