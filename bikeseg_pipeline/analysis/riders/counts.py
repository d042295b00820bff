"""A month's trips counted by rider, which is all that the segmentation knows, and the two filters."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bikeseg_pipeline.analysis.riders.options import RiderOptions

HOURS_OF_WEEK = 168
CHUNK_RIDERS = 50_000
TICKET_ATTRIBUTES = ["service_brand", "tariff", "user_type"]


@dataclass(frozen=True)
class RiderCounts:
    """Trips of each rider (rows) by hour of the week from Monday 00:00, by origin zone and by ticket.

    `products` has a row for each column of `tickets`: `ticket_id` and, where a product list gives them,
    `service_brand`, `tariff`, `user_type` and `fare_zone`.
    """

    hours: csr_array
    zones: csr_array
    tickets: csr_array
    zone_names: list[str]
    products: pd.DataFrame

    def __len__(self) -> int:
        return self.hours.shape[0]

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return replace(self, hours=self.hours[rows], zones=self.zones[rows], tickets=self.tickets[rows])

    def chunks(self) -> list[slice]:
        """Rows to work on at a time, as all riders' features take several times their counts' memory."""
        return [slice(start, start + CHUNK_RIDERS) for start in range(0, max(len(self), 1), CHUNK_RIDERS)]

    @property
    def trips(self) -> np.ndarray:
        return self.hours.sum(axis=1)

    def by_day_hour(self) -> csr_array:
        """Trips by the 24 hours of weekdays, then the 24 of weekends."""
        weekday, hour = np.divmod(np.arange(HOURS_OF_WEEK), 24)
        return self.hours @ indicator(hour + 24 * (weekday >= 5), 48)

    def by_ticket_attribute(self) -> tuple[csr_array, list[tuple[str, str]]]:
        """Trips by the columns of `ticket_attributes`, and their labels."""
        membership, labels = self.ticket_attributes()
        return self.tickets @ membership, labels

    def ticket_attributes(self) -> tuple[csr_array, list[tuple[str, str]]]:
        """Ones for each ticket's service brand, tariff and user type, and each column's (attribute, value).

        A ticket that no product list describes stands for itself, under the attribute `ticket`.
        """
        described = self.products.reindex(columns=TICKET_ATTRIBUTES).reset_index(drop=True)
        described["ticket"] = self.products["ticket_id"].to_numpy()
        described.loc[described[TICKET_ATTRIBUTES].notna().any(axis=1), "ticket"] = None
        cells = described.melt(ignore_index=False).dropna()
        pairs = list(zip(cells["variable"], cells["value"], strict=True))
        labels = sorted(set(pairs))
        position = {label: column for column, label in enumerate(labels)}
        membership = csr_array(
            (np.ones(len(pairs), np.float32), (cells.index, [position[pair] for pair in pairs])),
            shape=(len(described), len(labels)),
        )
        return membership, labels


def indicator(labels: np.ndarray, columns: int) -> csr_array:
    """A row for each label, with a one in that label's column."""
    rows = len(labels)
    return csr_array((np.ones(rows, np.float32), labels, np.arange(rows + 1)), shape=(rows, columns))


def tally(riders: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """Trips by rider and column, from those of each trip."""
    cells = riders.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    return csr_array((np.ones(len(riders), np.float32), cells), shape=shape)


def uses_excluded_product(counts: RiderCounts, options: RiderOptions) -> np.ndarray:
    """Whether each rider made any trip on an excluded product."""

    def is_among(columns: list[str], values: list[str]) -> np.ndarray:
        wanted = {value.strip().casefold() for value in values}
        rows = counts.products.reindex(columns=columns).to_numpy()
        return np.array(
            [any(str(v).strip().casefold() in wanted for v in row[pd.notna(row)]) for row in rows], bool
        )

    is_listed = is_among(["ticket_id", *TICKET_ATTRIBUTES], options.excluded_products)
    is_excluded = is_listed & ~is_among(["fare_zone"], options.kept_fare_zones)
    return counts.tickets @ is_excluded.astype(np.float32) > 0
