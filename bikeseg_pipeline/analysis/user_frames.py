"""What the estimators share: checks of their parameters, and reading the columns of a user's frame."""

import math
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pydantic import ValidationError

from bikeseg_pipeline.errors import BadInput, DataWarning
from bikeseg_pipeline.ordinary_days import ordinary_days
from bikeseg_pipeline.settings.base import Options, known_timezone

Section = TypeVar("Section", bound=Options)

UTC_OFFSET = r"[+-]\d\d(?::?\d\d)?$"
CLOCK_WITH_OFFSET = rf"(:\d\d(?:\.\d+)?) ?{UTC_OFFSET}"


def checked_options(section: type[Section], parameters: Mapping[str, Any]) -> Section:
    """An estimator's parameters as a section of the settings. None stands for the default."""
    given = {name: parameters.get(name) for name in section.model_fields}
    try:
        return section.model_validate({name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        name, reason = str(fault["loc"][0]), fault["msg"].removeprefix("Value error, ")
        raise BadInput(f"{name}={given[name]!r}: {reason}.") from None


def check_columns(frame: object, argument: str, *columns: str) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise BadInput(f"{argument} must be a pandas DataFrame, not {type(frame).__name__}.")
    if missing := [name for name in columns if name not in frame.columns]:
        hint = " Call reset_index() first." * (missing[0] in frame.index.names)
        raise BadInput(f"{argument} has no column {missing[0]}.{hint}")
    if frame.columns.has_duplicates:
        raise BadInput(f"{argument} has two columns named {frame.columns[frame.columns.duplicated()][0]}.")


def numbers(frame: pd.DataFrame, argument: str, column: str) -> np.ndarray:
    """A column as floats. It is NaN where missing or infinite, and throughout if there is no such column."""
    if column not in frame.columns:
        return np.full(len(frame), np.nan)
    try:
        values = frame[column].astype(float).to_numpy()
    except (TypeError, ValueError):
        raise BadInput(f"{argument}.{column} must hold numbers.") from None
    return np.where(np.isfinite(values), values, np.nan)


def id_text(ids: Iterable[Any]) -> pd.Index:
    """Ids as text, by which frames are matched. A column of whole numbers with gaps is read as floats."""
    index = pd.Index(list(ids), dtype=object)
    return pd.Index(
        [str(int(i)) if isinstance(i, float) and i.is_integer() else str(i) for i in index], "str"
    )


def numbered_ids(*columns: pd.Series) -> tuple[np.ndarray, list[np.ndarray]]:
    """The ids that occur, and each column's as positions among them, with -1 where it has none.

    They are in the order of their text, as in the warehouse, so that no result depends on their type.
    """
    found = [pd.factorize(column) for column in columns]
    ids = np.concatenate([np.asarray(own, dtype=object) for _, own in found])
    if pd.api.types.infer_dtype(ids) == "mixed-integer":  # As read_csv may give. They could not be sorted.
        ids = np.asarray(id_text(ids), dtype=object)
    _, first, positions = np.unique(
        np.asarray(id_text(ids), dtype=str), return_index=True, return_inverse=True
    )
    parts = np.split(positions, np.cumsum([len(own) for _, own in found])[:-1])
    return ids[first], [np.append(part, -1)[codes] for part, (codes, _) in zip(parts, found, strict=True)]


def by_id(rows: pd.DataFrame | pd.Series, ids: Iterable[Any], wanted: Iterable[Any]) -> Any:
    """The `rows`, which have these `ids`, for each of the `wanted` ones. Of several, the last counts."""
    rows = rows.set_axis(id_text(ids))
    return rows[~rows.index.duplicated(keep="last")].reindex(id_text(wanted)).reset_index(drop=True)


def with_plain_ids(frame: pd.DataFrame) -> pd.DataFrame:
    """With ids of the type that the user gave, where they were held as categories or objects."""
    plain = {
        name: pd.Series(np.asarray(frame[name], dtype=object), frame.index).infer_objects()
        for name in frame.columns
        if name.endswith("station_id")
    }
    return frame.assign(**plain)


def times_in(frame: pd.DataFrame, argument: str, column: str, timezone: str | None) -> pd.DatetimeIndex:
    """A column of times, or of ISO 8601 text. Zoned times are moved to `timezone`; naive ones are local."""
    try:
        known_timezone(timezone)
    except (TypeError, ValueError) as error:
        raise BadInput(f"timezone: {error}.") from None
    values = frame[column]
    if values.dtype.kind == "M":
        times = pd.DatetimeIndex(values)
    else:
        codes, distinct = pd.factorize(values)
        times = _parsed(distinct.astype(str), f"{argument}.{column}", timezone).take(codes, fill_value=pd.NaT)
    if timezone and times.tz:
        return times.tz_convert(timezone)
    if str(times.tz) in ("UTC", "Etc/UTC") and len(times):
        message = (
            f"{argument}.{column} is in UTC, so days and hours will be too. Set timezone to the network's."
        )
        warnings.warn(message, DataWarning, stacklevel=2)
    return times


def _parsed(text: pd.Index, name: str, timezone: str | None) -> pd.DatetimeIndex:
    if not timezone:  # Summer and winter time have no zone in common, but both show the local clock.
        text = text.str.replace(CLOCK_WITH_OFFSET, r"\1", regex=True)
    is_zoned = bool(text.str.contains(rf"Z$|:.*{UTC_OFFSET}").any())
    times = pd.to_datetime(text, format="ISO8601", utc=is_zoned, errors="coerce")
    if (is_wrong := times.isna() | text.str.isdigit()).any():
        raise BadInput(f"{name} must hold times, as 2024-03-25 08:20, not {text[is_wrong][0]!r}.")
    return times


def local_days(times: pd.DatetimeIndex) -> np.ndarray:
    return times.tz_localize(None).to_numpy().astype("datetime64[D]")


def working_days(days: np.ndarray, marked: Iterable[tuple[pd.DataFrame, str, np.ndarray]]) -> np.ndarray:
    """Whether each of the `days` is a working day: as frames say in `is_working_day`, else Monday to Friday.

    Each frame comes with its argument's name and the day of each of its rows.
    """
    is_working = pd.Series(np.is_busday(days), days.astype(np.int64), dtype=float)
    for frame, argument, row_days in marked:
        if "is_working_day" in frame.columns:
            marks = pd.Series(numbers(frame, argument, "is_working_day"))
            is_working.update(marks.groupby(row_days.astype(np.int64)).mean())
    return is_working.to_numpy() > 0.5


def covered_days(row_days: np.ndarray, amounts: np.ndarray, least_share: float) -> np.ndarray:
    """The days on which the rows' `amounts` add up to more than a few strays, by the pipeline's rule."""
    totals = pd.Series(amounts, dtype=float).groupby(row_days.astype(np.int64)).sum()
    dates = totals.index.to_numpy(np.int64).astype("datetime64[D]").tolist()
    by_day = {day: math.ceil(total) for day, total in zip(dates, totals, strict=True) if day}
    return np.array(ordinary_days(by_day, least_share), "datetime64[D]")
