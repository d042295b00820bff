"""The model of trips: the mean departures and arrivals, as a factor on the station's habit."""

from dataclasses import dataclass

import numpy as np

from bikeseg_pipeline.analysis.forecasts import lookback
from bikeseg_pipeline.analysis.forecasts.cases import BAND_COUNT, Cases, band_of, folds_of, training_cases
from bikeseg_pipeline.analysis.forecasts.features import (
    SPAN_SLOTS,
    SPANS,
    Features,
    as_matrix,
    calendar_features,
    in_chunks,
    known,
    network_surprise,
)
from bikeseg_pipeline.analysis.forecasts.grid import Grid
from bikeseg_pipeline.analysis.forecasts.groups import Groups
from bikeseg_pipeline.analysis.forecasts.perceptron import Ensemble
from bikeseg_pipeline.analysis.forecasts.spans import HISTORY_DAYS, SLOTS_PER_DAY

COLUMNS = ("departures", "arrivals")
WIDTHS = (48, 24)
ROWS_PER_STEP = 400
# With this much history, half of the log factor is applied.
HALF_TRUST_DAYS = 3
# The segment's and the network's day, scaled to the station, count as much as this many of its own trips.
GROUP_TRIPS = 2.0
# Added to rates before their log is taken, in trips a slot.
FLOOR = 0.003
MOST_LOG_FACTOR = 4
_WHOLE_HISTORY = np.array([HISTORY_DAYS * SLOTS_PER_DAY])


class TripFeatures:
    """`counts` has a row for each station's departures, and then one for each station's arrivals."""

    def __init__(self, grid: Grid, groups: Groups) -> None:
        self.grid, self.days = grid, grid.earlier_days
        directions = [grid.measures[name] for name in COLUMNS]
        self.counts = np.concatenate(directions)
        self.group_counts = np.concatenate([groups.means(counts) for counts in directions])
        self.segment, self.neighbours, self.network = (
            np.concatenate([rows, rows + len(self.group_counts) // 2])
            for rows in (groups.segment, groups.neighbours, groups.network)
        )
        self.surprise = network_surprise(groups.network_mean(known(*directions)), self.days)

    def describe(self, cases: Cases) -> tuple[np.ndarray, Features]:
        """The station's habit at each target, and the features."""
        stations = len(self.grid.station_ids)
        level = lookback.trailing(self.counts, cases, _WHOLE_HISTORY)[0, 0]
        seen = lookback.trailing(self.counts, cases, SPAN_SLOTS)[0]
        slots_seen = lookback.known_slots(self.counts, cases)
        rates, others = {}, calendar_features(self.grid, cases)
        # Beside the group's trips in the same slots, the station's tell how much busier it is.
        seen_since = np.maximum(cases.origin - slots_seen[:, 0], 0)

        def like(rows: np.ndarray, reach: int) -> np.ndarray:
            """A group's typical and recent rates, scaled to this station."""
            group = cases.of_rows(rows)
            alongside = group._replace(since=seen_since)
            expected = lookback.trailing(self.group_counts, alongside, _WHOLE_HISTORY)[0, 0]
            size = (level * slots_seen + GROUP_TRIPS) / (known(expected, 0) * slots_seen + GROUP_TRIPS)
            return size * lookback.typical(self.group_counts, group, self.days, reach)[:2]

        rates["network"], rates["network_recent"] = like(self.network, 1)
        rates["network_sharp"], rates["neighbours"] = like(self.network, 0)[0], like(self.neighbours, 1)[0]
        own, rates["recent"], weight = lookback.typical(self.counts, cases, self.days, 1)
        prior = known((like(self.segment, 1)[0] + rates["network"]) / 2, level) + FLOOR
        habit = (3 * weight * known(own, 0) + GROUP_TRIPS) / (3 * weight + GROUP_TRIPS / prior)
        opposite = cases._replace(row=(cases.row + stations) % (2 * stations))
        rates |= {
            "own": own,
            "sharp": lookback.typical(self.counts, cases, self.days, 0)[0],
            "smooth": lookback.typical(self.counts, cases, self.days, 4)[0],
            "opposite": lookback.typical(self.counts, opposite, self.days, 2)[0],
            "level": level,
        }
        others |= {name: np.log((rate + 0.3 * habit) / habit) for name, rate in rates.items()}
        opposite_seen = lookback.trailing(self.counts, opposite, SPAN_SLOTS[:3])[0]
        for side, means in (("own", seen), ("opposite", opposite_seen)):
            for span, mean in zip(SPANS, means, strict=False):
                floor = 1 / SPANS[span]
                others[f"{side}_of_{span}"] = np.log((mean + floor) / (level + floor))
        others |= {name: values[cases.origin[:, None] - 1] for name, values in self.surprise.items()}
        return habit, others | {
            "habit": np.log(habit),
            "days_seen": np.log1p(weight),
            "is_arrivals": cases.row[:, None] >= stations,
            "bikes": np.log1p(self.grid.measures["bikes"][cases.row % stations, cases.origin - 1])[:, None],
        }


@dataclass(frozen=True)
class TripModel:
    ensemble: Ensemble  # Gives the log of the factor.
    # The share of that log which is applied in each band: what held on unseen days, less if they were few.
    trust: np.ndarray

    @classmethod
    def fit(cls, source: TripFeatures, max_cases: int) -> "TripModel":
        cases = training_cases(source.counts, max_cases)
        counts = cases.outcomes(source.counts).ravel()
        is_seen = ~np.isnan(counts)
        habit, features = (each[is_seen] for each in in_chunks(lambda part: _rows(source, part), cases))
        counts, folds, band = (
            counts[is_seen],
            folds_of(cases).ravel()[is_seen],
            band_of(cases.steps).ravel()[is_seen],
        )

        def gradient(outputs: np.ndarray, batch: np.ndarray) -> np.ndarray:
            """Of the Poisson deviance."""
            return (_rate(outputs[:, 0], habit[batch]) - counts[batch])[:, None]

        ensemble, held_out = Ensemble.train(features, folds, gradient, (*WIDTHS, 1), ROWS_PER_STEP)
        shares, deviances = np.linspace(0, 1, 11, dtype=np.float32), []
        for share in shares:
            rate = _rate(share * held_out[:, 0], habit)
            deviances.append(np.bincount(band, rate - counts * np.log(rate), BAND_COUNT))
        days = np.isfinite(source.counts).any(axis=0).sum() / SLOTS_PER_DAY
        return cls(ensemble, shares[np.argmin(deviances, axis=0)] * float(days / (days + HALF_TRUST_DAYS)))

    def predict(self, source: TripFeatures, cases: Cases) -> np.ndarray:
        """(cases, targets)."""

        def forecast(part: Cases) -> tuple[np.ndarray]:
            (habit, features), trust = _rows(source, part), self.trust[band_of(part.steps).ravel()]
            return (_rate(trust * self.ensemble.outputs(features)[:, 0], habit),)

        return in_chunks(forecast, cases)[0].reshape(cases.target.shape)


def _rows(source: TripFeatures, cases: Cases) -> tuple[np.ndarray, np.ndarray]:
    habit, features = source.describe(cases)
    return habit.astype(np.float32).ravel(), as_matrix(list(features.values()), cases)


def _rate(log_factor: np.ndarray, habit: np.ndarray) -> np.ndarray:
    return habit * np.exp(log_factor.clip(-MOST_LOG_FACTOR, MOST_LOG_FACTOR))
