"""Each station's rates, drawn toward its segment's as far as its own data are weak.

On a kind of day, a station's 48 log rates (24 hours, two directions) are normal around its segment's.
Their covariance is learned from the network, and says how far an hour that shows nothing can be told from
the others. Posteriors are normal approximations, improved by one step of Fisher scoring at a time.
"""

import numpy as np

_SIZE = 48
_LONGEST_STEP = 1.0
# The starting covariance counts as this many stations.
_START_WEIGHT = 20


def _smooth_covariance() -> np.ndarray:
    """A station's size, its imbalance, busy times of day in both directions and in one, and single hours."""
    hour, direction = np.divmod(np.arange(_SIZE), 2)
    apart = np.abs(hour[:, None] - hour)
    apart = np.minimum(apart, 24 - apart)
    same = direction[:, None] == direction
    return 0.6 + 0.05 * same + (0.15 + 0.25 * same) * np.exp(-apart / 3) + 0.02 * np.eye(_SIZE)


class RatePosterior:
    """The stations' log rates on one kind of day. Arrays are (stations, 24, 2) outside, and flat inside."""

    def __init__(self, rates: np.ndarray, segments: np.ndarray) -> None:
        self.mean = np.log(rates).reshape(-1, _SIZE)
        self.covariance = np.zeros((len(rates), _SIZE, _SIZE), np.float32)
        self._segment = np.unique(segments, return_inverse=True)[1]
        self._members = [np.flatnonzero(self._segment == k) for k in range(self._segment.max() + 1)]
        self._network_mean = self.mean.mean(axis=0)
        self._prior_covariance = _smooth_covariance()
        self._log_rates = self.mean.copy()

    @property
    def rates(self) -> np.ndarray:
        """Posterior means."""
        return np.exp(self._log_rates).reshape(-1, 24, 2)

    def update(self, score: np.ndarray, information: np.ndarray) -> None:
        """Take in the evidence at `rates`."""
        precision = np.linalg.inv(self._prior_covariance)
        fisher = np.zeros((len(score), _SIZE, _SIZE))
        pickups, returns = np.arange(0, _SIZE, 2), np.arange(1, _SIZE, 2)
        fisher[:, pickups, pickups], fisher[:, returns, returns] = information[..., 0], information[..., 1]
        fisher[:, pickups, returns] = fisher[:, returns, pickups] = information[..., 2]
        self.covariance = np.linalg.inv(fisher + precision)
        half_variance = np.einsum("sii->si", self.covariance) / 2

        pull = score.reshape(-1, _SIZE) + np.matvec(fisher, self._log_rates - half_variance)
        own = np.matvec(self.covariance, pull)
        prior_mean = self._segment_means(own, precision)[self._segment]
        self.mean = own + np.matvec(self.covariance, prior_mean @ precision)
        step = self.mean + half_variance - self._log_rates
        self._log_rates += step.clip(-_LONGEST_STEP, _LONGEST_STEP)

        weight = 1.0 * (information[..., :2].sum(axis=(1, 2)) > 1)
        deviation = (self._log_rates - half_variance - prior_mean) * weight[:, None]
        scatter = deviation.T @ deviation + np.tensordot(weight, self.covariance, 1)
        self._prior_covariance = (scatter + _START_WEIGHT * _smooth_covariance()) / (
            weight.sum() + _START_WEIGHT
        )

    def _segment_means(self, own: np.ndarray, precision: np.ndarray) -> np.ndarray:
        """Generalized least squares, with each segment drawn toward the network."""
        between = np.linalg.inv(_smooth_covariance())
        means = []
        for members in self._members:
            weight = len(members) * precision - precision @ self.covariance[members].sum(axis=0) @ precision
            pull = precision @ own[members].sum(axis=0)
            means.append(np.linalg.solve(weight + between, pull + between @ self._network_mean))
        self._network_mean = np.mean(means, axis=0)
        return np.array(means)
