"""The 20-minute slots of local days."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd

from bikeseg_pipeline.analysis.station_signal import SLOT_MINUTES
from bikeseg_pipeline.preparation.local_time import day_start

SLOT = timedelta(minutes=SLOT_MINUTES)


def slot_origin(timezone: str) -> datetime:
    """A slot's start before all data. Slots are counted from it, so they begin at local midnight."""
    return day_start(date(2020, 1, 1), timezone) - timedelta(days=40 * 365)


def slots_of(days: Sequence[date], timezone: str) -> pd.DataFrame:
    """The slots that begin on these days: 72 a day, or 69 or 75 when the clock changes."""
    origin = slot_origin(timezone)
    bounds = [[-((origin - day_start(day + timedelta(n), timezone)) // SLOT) for n in (0, 1)] for day in days]
    numbers = np.concatenate([np.arange(*pair) for pair in bounds])
    starts = pd.DatetimeIndex(pd.Timestamp(origin) + pd.to_timedelta(numbers * SLOT.seconds, unit="s"))
    local = starts.tz_convert(timezone)
    return pd.DataFrame(
        {"slot": numbers, "slot_start": starts, "day": local.date, "hour": local.hour, "minute": local.minute}
    )
