"""Small-file batching: thousands of CSV files with one header are parsed as if they were one.

This only saves time. Where the files are anything but plain, it gives up, and each is read by itself.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bikeseg_pipeline.errors import FileRefused
from bikeseg_pipeline.ingest.conventions import dated_headers, evidence_in, settle_units
from bikeseg_pipeline.ingest.delimited import dialect_of, read_delimited
from bikeseg_pipeline.ingest.encoding import telling_sample, unicode_encoding
from bikeseg_pipeline.ingest.layouts import Layouts
from bikeseg_pipeline.ingest.reader import ParsePlan, open_sheet
from bikeseg_pipeline.ingest.unpack import Member
from bikeseg_pipeline.settings.network import Network

FEWEST = 8


def shared_header(member: Member) -> bytes | None:
    """The first line of a small, whole text file, by which it is batched with others."""
    content = member.content or b""
    header = content[: content.find(b"\n", 0, 4096) + 1]
    is_plain = header[:1].isalpha() or header.startswith((b'"', b"\xef\xbb\xbf"))
    return header if is_plain and b"\0" not in header and content.endswith(b"\n") else None


def read_together(
    header: bytes, members: Sequence[Member], layouts: Layouts, network: Network
) -> list[tuple[ParsePlan, pa.Table]] | None:
    """Each file's plan and rows, if every line of every file is one row."""
    if len(members) < FEWEST:
        return None
    bodies = [memoryview(member.content or b"")[len(header) :] for member in members]
    content = b"".join([header, *bodies])
    joined = Member("", members[0].path, len(content), content=content)
    line_ends = np.flatnonzero(np.frombuffer(content, np.uint8, offset=len(header)) == ord("\n"))
    has_lone_returns = b"\r" in content and content.count(b"\r") != content.count(b"\r\n")
    # If a later file is in another encoding where it matters, Arrow refuses its text.
    if has_lone_returns or not len(line_ends) or unicode_encoding(telling_sample(members[0])) != "utf-8":
        return None
    try:
        sheet = read_delimited(joined, "utf-8", dialect_of(joined, "utf-8", layouts))
        if sheet.match.named != sheet.match.headers:  # It takes values from each file's name or header.
            return None
        plan, batches = open_sheet(sheet, network)
        rows, *ragged = batches
    except (FileRefused, ValueError):
        return None
    if ragged or len(rows) != len(line_ends) or sheet.match.layout.kind not in ("status", "trips"):
        return None
    # Any spelling but year first has to be settled file by file.
    years = (pc.binary_slice(rows[name].cast(pa.binary()), 0, 4) for name in dated_headers(sheet.match))
    if not all(year.isdigit() for column in years for year in pc.unique(column).to_pylist()):
        return None
    ends = np.searchsorted(line_ends, np.cumsum([len(body) for body in bodies])).tolist()
    evidence, day_first = (
        evidence_in(rows, plan.match, plan.conventions.day_first),
        plan.conventions.day_first,
    )
    spans = list(pairwise([0, *ends]))
    units = [settle_units(evidence.of_rows(*span), plan.match, day_first) for span in spans]
    plans = {each: replace(plan, conventions=each) for each in set(units)}
    return [
        (plans[each], rows.slice(first, end - first)) for each, (first, end) in zip(units, spans, strict=True)
    ]
