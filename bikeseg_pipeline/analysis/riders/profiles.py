"""What may be said about segments: their hours, zones and tickets, less what `suppression` withholds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, csr_array, eye_array, hstack

from bikeseg_pipeline.analysis.riders import suppression
from bikeseg_pipeline.analysis.riders.counts import HOURS_OF_WEEK, RiderCounts

WEEKEND_HOURS = range(5 * 24, HOURS_OF_WEEK)


@dataclass(frozen=True)
class Profiles:
    """The cells with enough riders to be named: `segment`, `riders`, `trips` and `share` of its trips.

    The figures of a cell that `is_withheld` may rank it, but must not be shown. Of a published cell, `riders`
    is missing if it alone would give a small group away.
    """

    hours: pd.DataFrame
    """By `weekday` (1 is Monday) and `hour`."""
    zones: pd.DataFrame
    """By `zone`."""
    tickets: pd.DataFrame
    """By `attribute` and `value`."""
    day_hours: np.ndarray
    """(segments, 2, 24): trips by weekday and weekend hour; 0 with too few riders. Only for ranking."""
    shows_weekend_share: np.ndarray
    """For each segment."""


def published(cells: pd.DataFrame) -> pd.DataFrame:
    return cells[~cells["is_withheld"]].drop(columns="is_withheld")


def profile_segments(counts: RiderCounts, labels: np.ndarray, min_riders: int) -> Profiles:
    """Sum the riders of each segment, and mark what must be withheld."""
    weekday, hour = np.divmod(np.arange(HOURS_OF_WEEK), 24)
    hour_names = pd.DataFrame({"weekday": weekday + 1, "hour": hour})
    zone_names = pd.DataFrame({"zone": counts.zone_names}, dtype="str")
    attribute_of, attributes = counts.ticket_attributes()
    ticket_names = pd.DataFrame(attributes, columns=["attribute", "value"], dtype="str")

    hours, day_hours, zones, tickets, shows_weekend_share = [], [], [], [], []
    for segment in range(labels.max() + 1):
        members = counts[labels == segment]
        by_hour = _Breakdown(members.hours, members.trips, min_riders)
        shows_weekend_share.append(by_hour.parts.publish(WEEKEND_HOURS))
        hours.append(by_hour.cells(hour_names))
        zones.append(_Breakdown(members.zones, members.trips, min_riders).cells(zone_names))
        tickets.append(
            _Breakdown(members.tickets, members.trips, min_riders).cells(ticket_names, attribute_of)
        )
        by_day_hour = members.by_day_hour()
        day_hours.append(
            (by_day_hour.sum(axis=0) * (by_day_hour.count_nonzero(axis=0) >= min_riders)).reshape(2, 24)
        )

    def joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
        return pd.concat([frame.assign(segment=n) for n, frame in enumerate(frames)], ignore_index=True)

    return Profiles(
        joined(hours), joined(zones), joined(tickets), np.array(day_hours), np.array(shows_weekend_share)
    )


class _Breakdown:
    """One segment's trips (riders, columns) by hour, by zone or by ticket, beside each rider's `totals`."""

    def __init__(self, trips: csr_array, totals: np.ndarray, min_riders: int) -> None:
        self._trips, self._total, self._min_riders = (
            trips.astype(np.int64),
            totals.sum(dtype=np.int64),
            min_riders,
        )
        without_column = csc_array((totals - trips.sum(axis=1))[:, None])  # Such as trips with no ticket.
        self.parts = suppression.TripParts(hstack([trips.tocsc(), without_column], format="csc"), min_riders)

    def cells(self, names: pd.DataFrame, cell_of: csr_array | None = None) -> pd.DataFrame:
        """Each column is a cell, unless `cell_of` (columns, cells) sums them into overlapping cells."""
        columns = csc_array(eye_array(len(names)) if cell_of is None else cell_of, dtype=np.int64)
        trips = (self._trips @ columns).tocsc()
        riders, sums = np.diff(trips.indptr), trips.sum(axis=0)
        named = [cell for cell in np.argsort(-sums, kind="stable") if riders[cell] >= self._min_riders]
        shown = np.array(
            [c for c in named if self.parts.publish(suppression.rows_in(columns, c).tolist())], int
        )
        safe_counts = (
            suppression.safe_rider_counts if cell_of is None else suppression.safe_overlapping_rider_counts
        )
        counted = shown[safe_counts(trips[:, shown], self._min_riders)]
        return names.assign(
            riders=pd.Series(riders, dtype="Int64").where(names.index.isin(counted)),
            trips=sums,
            share=sums / self._total,
            is_withheld=~names.index.isin(shown),
        ).iloc[sorted(named)]
