"""The series of some days as arrays, with a row for each slot and a column for each station."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa

from bikeseg_pipeline.preparation.series.slots import SLOT, slot_origin, slots_of
from bikeseg_pipeline.preparation.series.tables import LAGS, SERIES_SLOTS
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.warehouse.query import days_table, sql_files
from bikeseg_pipeline.warehouse.session import Session

MILLISECOND = timedelta(milliseconds=1)
MINUTE_MS = 60_000
SLOT_MS = SLOT // MILLISECOND
FORWARD_FILLED = ("bikes", "fill", "is_empty", "is_full")

sql = sql_files(__package__)


def series_of(
    session: Session, network: Network, days: Sequence[date]
) -> tuple[pa.Table | None, pd.DataFrame | None]:
    """The rows of `station_series` and of `series_slots`, for those of the days that have data."""
    sources = session.frame("FROM data_days WHERE day IN (FROM $days) ORDER BY day", days=days_table(days))
    stations = session.column("SELECT station_id FROM stations WHERE first_day NOT NULL ORDER BY station_id")
    if sources.empty or not stations:
        return None, None
    grid = Grid(session, network, sources.assign(day=sources.day.dt.date), stations)
    return grid.rows(), grid.slots[SERIES_SLOTS.column_names]


class Grid:
    def __init__(
        self, session: Session, network: Network, sources: pd.DataFrame, stations: list[str]
    ) -> None:
        self._session, self._network, self._days = session, network, sources.day.tolist()
        self._origin = slot_origin(network.timezone)
        self._origin_ms = int(self._origin.timestamp()) * 1000
        self._stations = pa.table({"station_id": stations, "station": np.arange(len(stations))})
        self.slots = slots_of(self._days, network.timezone).merge(sources, on="day")
        self._shape = (len(self.slots), len(stations))

    def rows(self) -> pa.Table:
        """Columns that are unknown throughout are left out."""
        levels = self._levels()
        levels |= self._lags(levels.get("bikes"))
        slots = pa.table(self.slots[["slot_start", "day"]])
        slot, station = np.indices(self._shape, np.int32).reshape(2, -1)
        rows = pa.table(
            {
                "station_id": pa.DictionaryArray.from_arrays(station, self._stations["station_id"].chunk(0)),
                **{name: slots[name].take(slot) for name in slots.column_names},
                **{name: pa.array(values.ravel(), from_pandas=True) for name, values in levels.items()},
                **{name: pa.array(counts.ravel()) for name, counts in self._flows().items()},
            }
        )
        has_row = self._mask("stations_by_day")
        return rows if has_row.all() else rows.filter(has_row.ravel())

    def _mask(self, station_days: str) -> np.ndarray:
        """Whether each cell's station and day are among those that a query gives."""
        found = self._session.arrow(
            "SELECT day, station FROM $pairs JOIN $stations USING (station_id)",
            pairs=sql(station_days, days=days_table(self._days)),
            stations=self._stations,
        )
        days = np.array(self._days, "M8[D]")
        mask = np.zeros((len(days), len(self._stations)), bool)
        mask[days.searchsorted(found["day"].to_numpy()), found["station"].to_numpy()] = True
        return mask[days.searchsorted(np.array(self.slots.day, "M8[D]"))]

    def _levels(self) -> dict[str, np.ndarray]:
        if not (last_reading := self._session.value("SELECT max(last_time) FROM status_counts")):
            return {}
        # Imported here, as a network with only trips needs no compiled code for its series.
        from bikeseg_pipeline.preparation.series.forward_fill import add_forward_filled

        # What follows the slot of the network's last reading is not known yet, or has not even happened.
        horizon = min(((last_reading - self._origin) // SLOT + 1) * SLOT, datetime.now(UTC) - self._origin)
        totals, known = np.zeros((2, len(self._stations), len(self.slots), len(FORWARD_FILLED)))
        latest = np.full((len(self._stations), len(self.slots), 2), np.nan)
        for readings in self._session.batches(
            sql("forward_filled_readings", days=days_table(self._days), stations=self._stations),
            origin_ms=self._origin_ms,
            hold_minutes=self._network.hold_minutes,
            horizon_ms=horizon // MILLISECOND,
        ):
            times = (readings[name] for name in ("station", "begins", "ends"))
            values = np.array([readings[name] for name in FORWARD_FILLED])
            add_forward_filled(*times, values, self.slots.slot.to_numpy(), SLOT_MS, totals, known, latest)
        if not known.any():
            return {}
        known[known == 0] = np.nan
        totals[np.isnan(known)] = np.nan
        total, time = (dict(zip(FORWARD_FILLED, sums.T, strict=True)) for sums in (totals, known))
        return {
            "bikes": total["bikes"] / time["bikes"] / 1e6,
            "fill": total["fill"] / time["fill"] / 1e9,
            "minutes_known": time["is_empty"] / MINUTE_MS,  # Every reading in service says whether it is.
            "minutes_empty": total["is_empty"] / MINUTE_MS,
            "minutes_full": total["is_full"] / MINUTE_MS,
            "last_bikes": latest[:, :, 1].T / 1e6,
        }

    def _lags(self, bikes: np.ndarray | None) -> dict[str, np.ndarray]:
        """The bikes at earlier times, which are in this grid or are stored already."""
        zone = self._network.timezone
        reached = {
            day for lag in LAGS.values() for day in (self.slots.slot_start - lag).dt.tz_convert(zone).dt.date
        }
        earlier = slots_of(sorted(reached - set(self._days)), zone)
        numbered = earlier.assign(first_cell=earlier.index * len(self._stations))
        stored = self._session.arrow(sql("earlier_bikes", stations=self._stations, slots=numbered))
        if bikes is None and not len(stored):
            return {}
        history = np.full((len(earlier) + len(self.slots), len(self._stations)), np.nan)
        history.flat[stored["cell"].to_numpy()] = stored["bikes"].to_numpy()
        history[len(earlier) :] = np.nan if bikes is None else bikes
        numbers = pd.Index([*earlier.slot, *self.slots.slot])
        return {
            name: history[numbers.get_indexer(self.slots.slot - lag // SLOT)] for name, lag in LAGS.items()
        }

    def _flows(self) -> dict[str, np.ma.MaskedArray]:
        """A slot without trips is 0 at an open station at a time that trips cover, and otherwise unknown."""
        arrivals, departures = self._count("arrivals"), self._count("departures")
        slots, starts = self.slots, self.slots.slot_start
        is_outside = (
            (starts < slots.trips_from) | (starts >= slots.trips_until) | (starts > datetime.now(UTC))
        )
        is_covered = (slots.has_trips & ~is_outside).to_numpy()[:, None] & ~self._mask("closures_by_day")
        is_known = self.slots[["has_arrivals"]].to_numpy() & (is_covered | (arrivals + departures > 0))
        return {
            "arrivals": np.ma.array(arrivals, mask=~is_known),
            "departures": np.ma.array(departures, mask=~(is_known | is_covered | (departures > 0))),
            "net_flow": np.ma.array(arrivals - departures, mask=~is_known),
        }

    def _count(self, trip_ends: str) -> np.ndarray:
        counts, numbers = np.zeros(self._shape, np.int32), pd.Index(self.slots.slot)
        for trips in self._session.batches(
            sql(trip_ends, days=days_table(self._days), stations=self._stations)
        ):
            rows = numbers.get_indexer((trips["time"] - self._origin_ms * 1000) // (SLOT_MS * 1000))
            cells = rows * len(self._stations) + trips["station"]
            np.add.at(counts.ravel(), cells[rows >= 0], np.int32(1))
        return counts
