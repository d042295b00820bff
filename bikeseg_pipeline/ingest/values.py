"""Text, ids and numbers as people save them. A column is cleaned by its distinct values."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

NOTHING = pa.array(["", "-", "na", "n/a", "#n/a", "nan", "nat", "nul", "null", "none", "\\n", "<na>"])


def by_distinct(column: pa.Array, clean: Callable[[pa.Array], pa.Array]) -> pa.Array:
    if column.null_count == len(column):
        return pa.nulls(len(column), clean(column[:0]).type)
    encoded = column.dictionary_encode()
    cleaned = clean(encoded.dictionary)
    return column if cleaned.equals(encoded.dictionary) else cleaned.take(encoded.indices)


def text(values: pa.Array) -> pa.Array:
    """Without padding, control characters or a spreadsheet's guard; NULL for every spelling of nothing."""
    if not _are_plain(values):
        values = pc.replace_substring_regex(values, r"[\x00-\x1f\x7f]+|\p{Zs}", " ")
        values = pc.replace_substring_regex(values, r"[\x{200b}\x{feff}]", "")
        values = pc.replace_substring_regex(
            pc.utf8_trim_whitespace(values), r"""^=?"(.*)"$|^'(.*)'$""", r"\1\2"
        )
        values = pc.utf8_normalize(values, "NFC")
    return pc.if_else(pc.is_in(pc.ascii_lower(values), NOTHING), None, values)


def identifier(values: pa.Array) -> pa.Array:
    """Ids stay text. Only what a number column adds is dropped: a `.0`, or the comma of `1,000`."""
    if _are_plain(values := text(values)):
        return values
    return pc.replace_substring_regex(values, r"^(\d+)[.,]0$|^([1-9]\d{0,2})[, '](\d{3})$", r"\1\2\3")


def without_dots(ids: pa.Array) -> pa.Array:
    """Where a dot marks thousands, ids 999 and 1001 are written `999` and `1.001`.

    Only if all ids are written so. Several that all end in `.000` were printed with three decimals instead.
    """
    dotted = ids.filter(pc.match_substring(ids, "."))
    if (
        not len(dotted)
        or not pc.all(pc.match_substring_regex(ids, r"^(\d{1,3}|[1-9]\d{0,2}(\.\d{3})+)$")).as_py()
    ):
        return ids
    has_decimals = len(dotted) > 2 and pc.all(pc.ends_with(dotted, ".000")).as_py()
    return pc.replace_substring(ids, ".000" if has_decimals else ".", "")


def _are_plain(values: pa.Array) -> bool:
    return pc.all(pc.or_(pc.ascii_is_alnum(values), pc.equal(values, ""))).as_py()


def captured(values: pa.Array, pattern: str) -> pa.Array:
    expression = re.compile(pattern, re.DOTALL)
    found = (expression.search(value) for value in values.to_pylist())
    return pa.array([match and match[1] for match in found], pa.string())


def numbers(column: pa.Array) -> np.ndarray:
    """NaN where there is no finite number."""
    return _parsed(column, _spelled_numbers)


def large_numbers(column: pa.Array) -> np.ndarray:
    """For a quantity that is never near 1, such as pressure: `1,013` and `1.013` are both 1013."""
    return numbers(pc.replace_substring_regex(column, r"^(\W*[1-9]\d?)[.,](\d{3})$", r"\1\2"))


def seconds(column: pa.Array, unit_s: float) -> np.ndarray:
    """Durations, as numbers of a unit or spelled out, such as `1:12:00` and `1h 12m`."""
    return _parsed(column, partial(_spelled_durations, unit_s=unit_s)) * unit_s


def _parsed(column: pa.Array, spelled: Callable[[pa.Array], pa.Array]) -> np.ndarray:
    try:
        parsed = pc.if_else(pc.equal(column, ""), None, column).cast(pa.float64())
    except pa.ArrowInvalid:
        parsed = by_distinct(column, spelled)
    result = parsed.to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(result), result, np.nan)


def _spelled_durations(values: pa.Array, unit_s: float) -> pa.Array:
    values = text(values)
    if unit_s <= 1:  # Nobody gives thousandths of a second after a decimal comma.
        values = pc.replace_substring_regex(values, r",(\d{3})\b", r"\1")
    counted = numbers(values)
    words = pc.replace_substring_regex(pc.if_else(np.isnan(counted), values, None), r"(\pL)\.", r"\1")
    spelled = pd.to_timedelta(words.to_pandas(), errors="coerce").dt.total_seconds()
    return pa.array(np.where(np.isnan(counted), spelled / unit_s, counted))


def _spelled_numbers(values: pa.Array) -> pa.Array:
    values = pc.utf8_normalize(text(values), "NFKC")
    is_percent = pc.ends_with(values, "%")
    for pattern, replacement in (
        (r"[\s%']", ""),
        ("\u2212", "-"),
        (r"^\((.+)\)$|^(.+)-$", r"-\1\2"),
        (r"^(-?\d+)[.,](\d{3})[.,](\d+)$", r"\1\2.\3"),
        (",", "."),
    ):
        values = pc.replace_substring_regex(values, pattern, replacement)
    is_number = pc.match_substring_regex(values, r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$")
    parsed = pc.if_else(is_number, values, None).cast(pa.float64())
    return pc.if_else(is_percent, pc.divide(parsed, 100), parsed)
