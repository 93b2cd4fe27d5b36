"""The ingested tables, opened for queries."""

from collections.abc import Iterable
from pathlib import Path

import duckdb

from ehrlens.tables.columns import TABLES

DICTIONARIES = ("dictionary_diagnoses", "dictionary_procedures", "dictionary_lab")
MOST_COPIED = 10_000  # admissions. The rows of more would take gigabytes, so they are filtered as they are read.


def open_tables(
    folder: Path | str, admissions: Iterable[int] | None = None, most_copied: float = MOST_COPIED
) -> duckdb.DuckDBPyConnection:
    """Views of the parquet files. With `admissions`, in-memory copies of their rows alone, for many quick queries."""
    db = duckdb.connect()
    db.execute("SET enable_progress_bar = false; SET parquet_metadata_cache = true")
    chosen = None if admissions is None else list({int(i) for i in admissions})
    if chosen is not None:
        db.execute("CREATE TABLE chosen AS SELECT unnest(?::INTEGER[]) AS hadm_id", [chosen])
    for name in (*TABLES, *DICTIONARIES):
        rows = db.read_parquet(str(Path(folder) / f"{name}.parquet"))
        if chosen is None or name in DICTIONARIES:
            rows.create_view(name)
        elif len(chosen) > most_copied:
            rows.filter("hadm_id IN (FROM chosen)").create_view(name)
        else:
            rows.filter("hadm_id IN (FROM chosen)").create(name)
    return db
