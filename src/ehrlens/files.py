"""Writing outputs whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def replacing(path: Path | str) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block succeeds."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_parquet(frame: "pd.DataFrame", path: Path | str) -> None:
    with replacing(path) as scratch:
        frame.to_parquet(scratch, index=False, compression="zstd")


def write_lots(lots: Iterable["pd.DataFrame"], path: Path | str) -> None:
    """One parquet file from frames that would not all fit in memory. There must be at least one."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    tables = (pa.Table.from_pandas(lot, preserve_index=False) for lot in lots)
    first = next(tables)
    with replacing(path) as scratch, pq.ParquetWriter(scratch, first.schema, compression="zstd") as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def read_lots(path: Path | str) -> Iterator["pd.DataFrame"]:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        for group in range(file.num_row_groups):
            yield file.read_row_group(group).to_pandas()
