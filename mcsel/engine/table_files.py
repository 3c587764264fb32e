"""Writing Parquet tables a few cells at a time, so that memory doesn't grow with the cells."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mcsel.engine.job import Job
from mcsel.engine.store import Store
from mcsel.measures.monte_carlo import TOTAL, Columns
from mcsel.results.schema import own_name
from mcsel.study import rows

Metadata = dict[bytes, str]

_BUFFERED_ROWS = 2**17
_BUFFERED_PIECES = 2000


class TableFile:
    """A row group holds whole pieces."""

    def __init__(self, path: Path | pa.NativeFile, cells: pa.Table, metadata: Metadata) -> None:
        self.path, self.cells, self.metadata = path, cells, metadata
        self.writer: pq.ParquetWriter | None = None
        self.names: dict[str, None] = {}  # of its columns; a piece that lacks one gets NaN
        self.pieces: list[Columns] = []
        self.cell_of_piece: list[int] = []
        self.sizes: list[int] = []
        self.buffered = 0

    def expect(self, columns: Columns) -> None:
        self.names |= dict.fromkeys(columns)

    def add(self, cell: int, columns: Columns) -> None:
        if not self.names:
            self.expect(columns)
        self.pieces.append(columns)
        self.cell_of_piece.append(cell)
        self.sizes.append(len(next(iter(columns.values()))))
        self.buffered += self.sizes[-1]
        if self.buffered >= _BUFFERED_ROWS or len(self.pieces) >= _BUFFERED_PIECES:
            self.flush()

    def _column(self, name: str) -> pa.Array:
        pieces = zip(self.pieces, self.sizes, strict=True)
        values = np.concatenate([piece[name] if name in piece else np.full(size, np.nan) for piece, size in pieces])
        return pa.array(values, pa.string() if values.dtype == object else None, from_pandas=True)

    def flush(self) -> None:
        if not self.pieces:
            return
        table = self.cells.take(np.repeat(self.cell_of_piece, self.sizes))
        for name in self.names:
            if not name.endswith(TOTAL):
                table = table.append_column(own_name(name, self.cells.column_names), self._column(name))
        table = table.replace_schema_metadata(self.metadata)
        self.writer = self.writer or pq.ParquetWriter(self.path, table.schema, write_page_checksum=True)
        self.writer.write_table(table)
        self.pieces, self.cell_of_piece, self.sizes, self.buffered = [], [], [], 0

    def close(self) -> None:
        if self.writer:
            self.writer.close()


def write_replications(path: Path, cells: pa.Table, jobs: list[Job], store: Store, metadata: Metadata) -> None:
    labels = jobs[0].cell.labels.tolist()
    numbers = list(dict.fromkeys(name for job in jobs for name in rows.number_names(job.cell)))
    fields = [*cells.schema, ("replication", pa.int64()), *((label, pa.string()) for label in labels)]
    schema = pa.schema([*fields, *((name, pa.float64()) for name in numbers)], metadata)
    encodings = {
        "use_dictionary": [*cells.column_names, *labels],
        "column_encoding": {"replication": "DELTA_BINARY_PACKED"},
    }
    with pq.ParquetWriter(path, schema, write_page_checksum=True, **encodings) as writer:
        for index, job in enumerate(jobs):
            for (start, stop), first, content in store.rows(job.key, job.limit):
                models, values, names = rows.decode(content)
                wanted, missing = slice(start - first, stop - first), np.full(stop - start, np.nan)
                own = dict(zip(rows.number_names(job.cell), values[:, wanted], strict=True))
                columns = [pa.repeat(column[index], stop - start) for column in cells.columns]
                columns.append(pa.array(np.arange(start + 1, stop + 1)))
                model_labels = pa.array(names, pa.string())
                columns += [model_labels.take(pa.array(chosen, mask=chosen < 0)) for chosen in models[:, wanted]]
                columns += [pa.array(own.get(name, missing), from_pandas=True) for name in numbers]
                writer.write_table(pa.Table.from_arrays(columns, schema=schema))
