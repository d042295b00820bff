"""Reads the analysed days of the series into the array that segments and biclusters both start from."""

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.station_signal import (
    OWN_RANGE_BELOW,
    OWN_RANGE_QUANTILES,
    SLOTS_PER_DAY,
    NamedSignal,
    Signal,
    flow_signal,
    preferred_signals,
)
from bikeseg_pipeline.errors import NotEnoughData
from bikeseg_pipeline.warehouse.query import Query, sql_files
from bikeseg_pipeline.warehouse.session import Session

sql = sql_files(__package__)

NET_FLOW = Query("SELECT station_id, day, hour, minute, net_flow AS value FROM enriched_series")


def read_signal(session: Session, wanted: str) -> NamedSignal:
    """`wanted` is fill, flow or auto."""
    days = session.frame("FROM analysis_days ORDER BY day")
    days_with = {"fill": days[days.has_status], "flow": days[days.has_flow]}
    station_ids = np.array(session.column("SELECT station_id FROM stations ORDER BY ALL"), dtype=object)
    for kind in preferred_signals(wanted, len(days_with["fill"]), len(days_with["flow"])):
        if len(days_with[kind]) and len(station_ids):
            signal = _read(session, kind, station_ids, days_with[kind])
            if not np.isnan(signal.values).all():
                return NamedSignal(signal, station_ids, days_with[kind].day.to_numpy())
    needs = {"fill": "readings", "flow": "trips from station to station"}
    raise NotEnoughData(f"the period has no {needs.get(wanted) or ', and no '.join(needs.values())}")


def _read(session: Session, kind: str, station_ids: np.ndarray, days: pd.DataFrame) -> Signal:
    shape = (len(station_ids), len(days))
    axes = {
        "stations": pd.DataFrame({"station_id": station_ids, "first_cell": np.arange(shape[0]) * shape[1]}),
        "days": pd.DataFrame({"day": days.day.dt.date, "day_offset": range(len(days))}),
    }
    cube, is_working_day = (*shape, SLOTS_PER_DAY), days.is_working_day.to_numpy(dtype=bool)
    if kind == "flow":
        net_flow = _as_array(session, sql("signal_slots", **axes, slots=NET_FLOW), cube)
        return flow_signal(
            net_flow, _as_array(session, sql("signal_daily_trips", **axes), shape), is_working_day
        )
    scales = session.frame(
        sql("signal_scales", days=axes["days"], least_share=OWN_RANGE_BELOW, quantiles=[*OWN_RANGE_QUANTILES])
    )
    fill = _as_array(session, sql("signal_slots", **axes, slots=sql("signal_fill", scales=scales)), cube)
    return Signal(fill, is_working_day, is_own_range=pd.Index(station_ids).isin(scales.station_id))


def _as_array(session: Session, cells: Query, shape: tuple[int, ...]) -> np.ndarray:
    """The mean value of each cell, or NaN. The rows stream, as they take more room than the array."""
    totals, counts = np.zeros(shape, dtype=np.float32), np.zeros(shape, dtype=np.uint8)
    for rows in session.batches(cells):
        np.add.at(totals.ravel(), rows["cell"], rows["value"])
        np.add.at(counts.ravel(), rows["cell"], np.uint8(1))
    with np.errstate(invalid="ignore"):
        return np.divide(totals, counts, out=totals)
