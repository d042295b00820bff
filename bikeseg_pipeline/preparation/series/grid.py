"""The series of some days as arrays, with a row for each slot and a column for each station."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa

from bikeseg_pipeline.preparation.series.slots import SLOT, slot_origin, slots_of
from bikeseg_pipeline.preparation.series.tables import LAGS, SERIES_DAYS, SERIES_SLOTS, STATION_SERIES
from bikeseg_pipeline.settings.network import Network
from bikeseg_pipeline.warehouse.query import days_table, on_days, sql_files
from bikeseg_pipeline.warehouse.session import Rows, Session
from bikeseg_pipeline.warehouse.table import Table

MILLISECOND = timedelta(milliseconds=1)
MINUTE_MS = 60_000
SLOT_MS = SLOT // MILLISECOND
FORWARD_FILLED = ("bikes", "fill", "is_empty", "is_full")

Flows = dict[str, tuple[np.ndarray, np.ndarray]]
"""Counts of trips, and where they are known."""

sql = sql_files(__package__)


def series_of(session: Session, network: Network, days: Sequence[date]) -> dict[Table, Rows]:
    """The series with its slots and daily totals, for those of the days that have data."""
    sources = session.frame("FROM data_days WHERE day IN (FROM $days) ORDER BY day", days=days_table(days))
    stations = session.column("SELECT station_id FROM stations WHERE first_day NOT NULL ORDER BY station_id")
    if sources.empty or not stations:
        return dict.fromkeys([STATION_SERIES, SERIES_SLOTS, SERIES_DAYS])
    grid = Grid(session, network, sources.assign(day=sources.day.dt.date), stations)
    return grid.tables()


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

    def tables(self) -> dict[Table, Rows]:
        levels, flows, has_row = self._levels(), self._flows(), self._mask("stations_by_day")
        levels |= self._lags(levels.get("bikes"))
        return {
            STATION_SERIES: self._rows(levels, flows, has_row),
            SERIES_SLOTS: self.slots[SERIES_SLOTS.column_names],
            SERIES_DAYS: self._daily_totals(levels.get("minutes_known"), flows, has_row),
        }

    def _rows(self, levels: dict[str, np.ndarray], flows: Flows, has_row: np.ndarray) -> pa.Table:
        """Columns that are unknown throughout are left out."""
        slots, (times, stations) = pa.table(self.slots[["slot_start", "day"]]), self._shape
        station = np.tile(np.arange(stations, dtype=np.int32), times)
        slot = np.repeat(np.arange(times, dtype=np.int32), stations)
        rows = pa.table(
            {
                "station_id": pa.DictionaryArray.from_arrays(station, self._stations["station_id"].chunk(0)),
                **{name: slots[name].take(slot) for name in slots.column_names},
                **{name: _column(values, ~np.isnan(values)) for name, values in levels.items()},
                **{name: _column(*counts) for name, counts in flows.items()},
            }
        )
        return rows if has_row.all() else rows.filter(has_row.ravel())

    def _daily_totals(self, minutes_known: np.ndarray | None, flows: Flows, has_row: np.ndarray) -> pa.Table:
        totals = []
        for day, slots in self.slots.groupby("day").indices.items():
            cells = np.s_[slots[0] : slots[-1] + 1]
            if not (is_listed := has_row[slots[0]]).any():
                continue
            with_status = is_listed & (minutes_known is not None and minutes_known[cells] > 0)
            trips, is_used = {}, np.atleast_2d(with_status).any(axis=0)
            for name in ("departures", "arrivals"):
                counts, is_known = (values[cells] for values in flows[name])
                by_station = counts.sum(axis=0, where=is_known) * is_listed
                trips[name] = by_station.sum() if (is_known & is_listed).any() else None
                is_used |= by_station > 0
            totals.append(
                {
                    "day": day,
                    "stations": np.count_nonzero(is_used),
                    "slots_with_status": np.count_nonzero(with_status),
                    "slots_with_flow": np.count_nonzero(flows["net_flow"][1][cells] & is_listed),
                    **trips,
                }
            )
        return pa.Table.from_pylist(totals)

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
        reaching = [day - timedelta(before) for day in self._days for before in (0, 1)]
        readings = self._session.arrow(
            sql("readings", on_days=on_days(reaching), stations=self._stations),
            origin_ms=self._origin_ms,
            hold_minutes=self._network.hold_minutes,
            horizon_ms=horizon // MILLISECOND,
        )
        columns = {name: readings[name].to_numpy() for name in readings.column_names}
        totals, known = np.zeros((2, len(FORWARD_FILLED), *self._shape))
        last = np.full(self._shape, np.nan)
        add_forward_filled(
            np.argsort(columns["time"], kind="stable")[::-1].copy(),
            # Copies, as numba would compile once more for a read-only array.
            *(columns[name].copy() for name in ("station", "begins", "latest_ends")),
            np.array([columns[name] for name in FORWARD_FILLED]),
            self.slots.slot.to_numpy(),
            SLOT_MS,
            totals,
            known,
            last,
        )
        if not known.any():
            return {}
        is_unknown = known == 0
        known[is_unknown] = totals[is_unknown] = np.nan
        total, time = (dict(zip(FORWARD_FILLED, sums, strict=True)) for sums in (totals, known))
        total["bikes"] /= time["bikes"]
        total["fill"] /= time["fill"]
        scaled = {
            "bikes": (total["bikes"], 1e6),
            "fill": (total["fill"], 1e9),
            "minutes_known": (time["is_empty"], MINUTE_MS),  # Every reading in service says whether it is.
            "minutes_empty": (total["is_empty"], MINUTE_MS),
            "minutes_full": (total["is_full"], MINUTE_MS),
            "last_bikes": (last, 1e6),
        }
        return {name: np.divide(values, unit, out=values) for name, (values, unit) in scaled.items()}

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

    def _flows(self) -> Flows:
        """A slot without trips is 0 at an open station at a time that trips cover, and otherwise unknown."""
        arrivals, departures = self._count("arrivals", "end_day"), self._count("departures", "day")
        slots, starts = self.slots, self.slots.slot_start
        is_outside = (
            (starts < slots.trips_from) | (starts >= slots.trips_until) | (starts > datetime.now(UTC))
        )
        is_covered = (slots.has_trips & ~is_outside).to_numpy()[:, None] & ~self._mask("closures_by_day")
        is_known = self.slots[["has_arrivals"]].to_numpy() & (is_covered | (arrivals + departures > 0))
        return {
            "arrivals": (arrivals, is_known),
            "departures": (departures, is_known | is_covered | (departures > 0)),
            "net_flow": (arrivals - departures, is_known),
        }

    def _count(self, trip_ends: str, day_column: str) -> np.ndarray:
        counts, numbers = np.zeros(self._shape, np.int32), pd.Index(self.slots.slot)
        for trips in self._session.batches(
            sql(trip_ends, on_days=on_days(self._days, day_column), stations=self._stations)
        ):
            rows = numbers.get_indexer((trips["time"] - self._origin_ms * 1000) // (SLOT_MS * 1000))
            cells = rows * len(self._stations) + trips["station"]
            np.add.at(counts.ravel(), cells[rows >= 0], np.int32(1))
        return counts


def _column(values: np.ndarray, is_known: np.ndarray) -> pa.Array:
    """Shares the values' memory, and is several times quicker than `pa.array` with a mask."""
    validity = np.packbits(is_known, bitorder="little")
    buffers = [pa.py_buffer(validity), pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), values.size, buffers)
