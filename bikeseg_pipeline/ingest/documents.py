"""JSON and JSON Lines: the records within a document, as rows."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import chain, repeat
from typing import Any, TypeGuard

import pyarrow as pa
import pyarrow.compute as pc

from bikeseg_pipeline.errors import FileRefused, NotATable
from bikeseg_pipeline.ingest.headers import Header
from bikeseg_pipeline.ingest.json_text import json_values
from bikeseg_pipeline.ingest.layouts import Layouts
from bikeseg_pipeline.ingest.sheet import Sheet
from bikeseg_pipeline.ingest.unpack import Member

MAX_NESTING = 4
RECORDS_UNDER = (
    *("data", "stations", "values", "features", "results", "records", "trips", "network", "items"),
    *("fields", "stationBeanList", "retVal", "rentBikeStatus", "row", "vehicle_types"),
)
COLUMNS_UNDER = ("hourly", "minutely_15", "daily")
CONTAINERS = dict.fromkeys((*RECORDS_UNDER, *COLUMNS_UNDER))
FLAGS = {True: "true", False: "false"}
VEHICLES = pa.list_(pa.struct({"vehicle_type_id": pa.string(), "count": pa.string()}))
VEHICLE_SYNTAX = tuple(map(pa.scalar, ('{"vehicle_type_id": "', '", "count": ', "}", "", ",")))

Record = dict[str, Any]


def read_documents(member: Member, encoding: str, layouts: Layouts) -> Sheet:
    def chunks(records_of: Callable[[Any], list[Record]]) -> Iterator[list[Record]]:
        for documents in json_values(member, encoding, RECORDS_UNDER, malformed):
            if records := [record for document in documents for record in records_of(document)]:
                yield records

    def batches() -> Iterator[pa.Table]:
        for records in begun.pop() if begun else chunks(records_of):
            columns = sheet.match.to_read.items()
            yield pa.table({name: _column(records, header[index]) for name, index in columns})
        sheet.malformed_rows = len(malformed)

    malformed: set[int] = set()
    records_of: Callable[[Any], list[Record]] = _records
    rest = chunks(records_of)
    first = next(rest, [])
    if not first:
        raise FileRefused("it holds no records")
    header = _header(first)
    is_about_stations = "station_id" in header and not {"bike_id", "vehicle_id"} & {*header}
    if "feed.ttl" in header and not is_about_stations and "form_factor" not in header:
        raise NotATable("it is a GBFS feed of something other than stations")
    if not layouts.recognise(header) and _are_wrappers(first):
        records_of = _largest_table
        rest = chunks(records_of)
        header = _header(first := next(rest, []))
    begun = [chain([first], rest)]  # The first read goes on from here, so that nothing is decoded twice.
    sheet = Sheet(layouts.require(header), batches)
    return sheet


def _records(document: Any, depth: int = 0) -> list[Record]:
    """A document's records, each with what the document says of them all, as `feed.` values."""
    if depth > 2 * MAX_NESTING or not isinstance(document, list | dict):
        return []
    if isinstance(document, list):
        return [record for item in document for record in _records(item, depth + 1)]
    if document.get("type") == "Feature" and isinstance(document.get("properties"), dict):
        return [_point(document)]
    if CONTAINERS.keys().isdisjoint(document):
        return [document]
    for key in CONTAINERS:
        if isinstance(inner := document.get(key), list | dict):
            if key in COLUMNS_UNDER and isinstance(inner, dict):
                records = _transposed(inner, document.get(f"{key}_units"))
            elif key == "stations" and isinstance(inner, list):  # The common case, without a call for each.
                records = [record for record in inner if isinstance(record, dict)]
            elif inner and _is_keyed_by_id(inner):
                records = list(inner.values())
            else:
                records = _records(inner, depth + 1)
            if shared := {f"feed.{name}": v for name, v in document.items() if isinstance(v, str)}:
                for record in records:
                    record.update(shared)
            return records
    return [document]


def _are_wrappers(records: list[Record]) -> bool:
    """Whether these are whole documents, with their records under keys that we do not know."""
    values = [value for key, value in records[0].items() if not key.startswith("feed.")]
    is_bare = sum(not isinstance(value, list | dict) for value in values) < 4
    return (len(records) == 1 or is_bare) and len(_largest_table(records[0])) > 1


def _largest_table(document: Any, depth: int = 0) -> list[Record]:
    """The most records with the same keys. The keys that lead to them, which may be riders', are dropped."""
    if isinstance(document, list):
        return [record for record in document if isinstance(record, dict)]
    if not isinstance(document, dict) or depth > MAX_NESTING:
        return []
    if _is_list_per_column(document):
        return _transposed(document, None)
    tables: dict[frozenset[str], list[Record]] = defaultdict(list)
    for value in document.values():
        if records := _largest_table(value, depth + 1):
            tables[frozenset(records[0])] += records
    largest = max(tables.values(), key=len, default=[])
    if len(largest) < 2:
        return [document]
    # In a document keyed by rider, any key may be one, so only a small wrapper speaks for its records.
    shared = {f"feed.{name}": value for name, value in document.items() if isinstance(value, str)}
    return [record | shared for record in largest] if 0 < len(shared) < 10 else largest


def _is_list_per_column(document: Record) -> bool:
    """Whether it has only lists of plain values, all of one length and longer than a position."""
    lengths = {len(value) if isinstance(value, list) else 0 for value in document.values()}
    if len(document) < 2 or len(lengths) > 1 or min(lengths) < 4:
        return False
    return not any(isinstance(values[0], list | dict) for values in document.values())


def _is_keyed_by_id(inner: Any) -> TypeGuard[dict[str, Record]]:
    return isinstance(inner, dict) and all(key.isdigit() and isinstance(inner[key], dict) for key in inner)


def _transposed(columns: Record, units: Any) -> list[Record]:
    lists = {name: values for name, values in columns.items() if isinstance(values, list)}
    if len({len(values) for values in lists.values()}) > 1:
        raise FileRefused("its columns differ in length")
    names = [f"{name} ({units.get(name, '')})" if isinstance(units, dict) else name for name in lists]
    return [dict(zip(names, row, strict=True)) for row in zip(*lists.values(), strict=True)]


def _point(feature: Record) -> Record:
    match feature.get("geometry"):
        case {"type": "Point", "coordinates": [lon, lat, *_]}:
            return feature["properties"] | {"geometry": {"lat": lat, "lon": lon}}
    return feature["properties"]


def _header(records: list[Record], depth: int = 0) -> Header:
    names: list[str] = []
    for name in dict.fromkeys([*records[0], *sorted(set().union(*records))]) if records else ():
        names.append(name)
        example = next((value for record in records if (value := record.get(name)) is not None), None)
        if isinstance(example, dict) and depth < MAX_NESTING:
            names += [f"{name}.{inner}" for inner in _header([example], depth + 1)]
    return tuple(names)


def _column(records: list[Record], name: str) -> pa.Array:
    key, *inner_keys = (
        [name] if "." not in name or any(name in record for record in records) else name.split(".")
    )
    values: list[Any] = list(map(dict.get, records, repeat(key)))
    for key in inner_keys:
        values = [value.get(key) if isinstance(value, dict) else None for value in values]
    try:
        if name == "vehicle_types_available":
            return _vehicles_as_text(values)
        texts = list(map(FLAGS.__getitem__, values)) if isinstance(values[0], bool) else values
        return pa.array(texts, pa.string())
    except (pa.ArrowException, UnicodeError, KeyError, TypeError):
        return pa.array([_as_text(value) for value in values], pa.string())


def _vehicles_as_text(lists: list[Any]) -> pa.Array:
    """Every GBFS reading has such a list, and Arrow writes it as JSON objects much faster than Python."""
    vehicles = pa.array(lists, VEHICLES)
    types, counts = vehicles.values.flatten()
    opening, middle, closing, nothing, comma = VEHICLE_SYNTAX
    objects = pc.binary_join_element_wise(opening, types, middle, counts, closing, nothing).fill_null(nothing)
    return pc.binary_join(pa.ListArray.from_arrays(vehicles.offsets, objects), comma)


def _as_text(value: Any) -> str | None:
    match value:
        case None:
            return None
        case bool():
            return FLAGS[value]
        case str(text) | [{"text": str(text)}, *_]:  # GBFS 3 gives a name in several languages.
            return text.encode(errors="replace").decode()
        case int() | Decimal():  # The streaming parser gives numbers, where the other gives their text.
            return str(value)
    return json.dumps(value, default=str)
