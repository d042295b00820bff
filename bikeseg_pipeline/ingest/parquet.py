"""Parquet files, with nested columns named as in JSON."""

from collections.abc import Iterator

import pyarrow as pa

from bikeseg_pipeline.ingest.layouts import Layouts
from bikeseg_pipeline.ingest.sheet import BATCH_ROWS, Sheet, column_text
from bikeseg_pipeline.ingest.unpack import Member, refusing_damage


def read_parquet(member: Member, layouts: Layouts) -> Sheet:
    from pyarrow.parquet import ParquetFile

    def flat(table: pa.Table) -> pa.Table:
        return flat(table.flatten()) if any(map(pa.types.is_struct, table.schema.types)) else table

    def batches() -> Iterator[pa.Table]:
        in_file = {name: header[index] for name, index in sheet.match.to_read.items()}
        with refusing_damage("the Parquet file"), member.seekable() as file:
            for batch in ParquetFile(file).iter_batches(BATCH_ROWS, columns=list(in_file.values())):
                table = flat(pa.Table.from_batches([batch]))
                rows = pa.table({name: column_text(name, table[own]) for name, own in in_file.items()})
                rows.validate(full=True)
                yield rows

    with refusing_damage("the Parquet file"), member.seekable() as file:
        header = tuple(flat(ParquetFile(file).schema_arrow.empty_table()).column_names)
    sheet = Sheet(layouts.require(header), batches)
    return sheet
