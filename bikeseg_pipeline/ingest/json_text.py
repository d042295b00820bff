"""The values in a JSON or JSON Lines file, a few megabytes at a time."""

import io
import json
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest.unpack import Member

# Decoded, JSON takes ten to thirty times the memory of its text.
MAX_VALUE_CHARACTERS = 32 << 20
CHUNK_CHARACTERS = 8 << 20

# Numbers stay as they were written, so that the id 5379.10 keeps its zero.
_decoded = partial(json.loads, parse_int=str, parse_float=str, parse_constant=str)


def json_values(
    member: Member, encoding: str, list_keys: Collection[str], malformed: set[int]
) -> Iterator[list[Any]]:
    """Lists of documents. A large document comes in parts, if its records are a list under `list_keys`.

    The numbers of the lines that are no JSON are added to `malformed`.
    """
    with _text(member, encoding) as text:
        lines = iter(partial(text.readline, MAX_VALUE_CHARACTERS + 1), "")
        try:
            first = next(line for line in lines if line.strip("\ufeff \t\n")).lstrip("\ufeff")
            try:
                document = _decoded(first) if len(first) < MAX_VALUE_CHARACTERS else None
            except json.JSONDecodeError:
                document = None
            if document is not None:
                yield from _line_by_line(document, lines, malformed)
            elif member.size <= MAX_VALUE_CHARACTERS:
                yield [_decoded(first + text.read())]
            else:
                yield from _in_parts(member, encoding, list_keys)
        except json.JSONDecodeError as error:
            raise FileRefused(f"its JSON is cut off or damaged at line {error.lineno}: {error.msg}") from None
        except RecursionError:
            raise FileRefused("its JSON is nested too deeply") from None


def _text(member: Member, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(member.stream(), encoding, errors="replace")


def _over_limit() -> FileRefused:
    return FileRefused(
        f"a JSON value is over the limit of {MAX_VALUE_CHARACTERS >> 20} MB. Only a list of records may be "
        "larger; use that, or JSON Lines"
    )


def _line_by_line(first: Any, lines: Iterator[str], malformed: set[int]) -> Iterator[list[Any]]:
    documents, characters = [first], 0
    for number, line in enumerate(filter(str.strip, lines)):
        if len(line) > MAX_VALUE_CHARACTERS:
            raise _over_limit()
        try:
            documents.append(_decoded(line))
        except json.JSONDecodeError:
            if not line.endswith("\n"):
                raise FileRefused("it is cut off in the middle of its last line") from None
            malformed.add(number)
        if (characters := characters + len(line)) > CHUNK_CHARACTERS:
            yield documents
            documents, characters = [], 0
    yield documents


class _Metered:
    """UTF-8 for the streaming parser, which stops it from building a value that is over the limit."""

    def __init__(self, text: io.TextIOWrapper) -> None:
        self._text, self.characters = text, 0

    def read(self, size: int) -> bytes:
        block = self._text.read(size)
        self.characters += len(block)
        if self.characters > MAX_VALUE_CHARACTERS:
            raise _over_limit()
        return block.lstrip("\ufeff").encode()


def _in_parts(member: Member, encoding: str, list_keys: Collection[str]) -> Iterator[list[Any]]:
    """Each part is the document with only some of its records."""
    import ijson

    try:
        path, others = _outline(member, encoding, list_keys)
        with _text(member, encoding) as text:
            source, records = _Metered(text), []
            for record in ijson.items(source, ".".join([*path, "item"])):
                records.append(record)
                if source.characters > CHUNK_CHARACTERS:
                    yield [_wrapped(records, path, others)]
                    source.characters, records = 0, []
            yield [_wrapped(records, path, others)]
    except ijson.JSONError:  # Its message quotes the file.
        raise FileRefused("its JSON is cut off or damaged") from None


def _outline(member: Member, encoding: str, list_keys: Collection[str]) -> tuple[list[str], dict[str, str]]:
    """The keys that lead to the list of records, and the plain values at the top of the document."""
    import ijson

    path, candidate, others = None, None, {}
    with _text(member, encoding) as text:
        source = _Metered(text)
        for prefix, event, value in ijson.parse(source):
            if path is not None and prefix.startswith(f"{path}."):
                source.characters = 0
            elif event == "start_array" and not prefix:
                return [], {}
            elif event == "start_array" and all(key in list_keys for key in prefix.split(".")):
                candidate = prefix
            elif event == "start_map" and path is None and prefix == f"{candidate}.item":
                path = candidate
            elif event in ("string", "number") and "." not in prefix:
                others[prefix] = str(value)
    if path is None:
        raise _over_limit()
    return path.split("."), others


def _wrapped(records: list[Any], path: list[str], others: dict[str, str]) -> Any:
    document: Any = records
    for key in reversed(path):
        document = {key: document}
    return document | others if path else document
