"""Ingest on the real demos."""

import csv
import gzip
import json

import duckdb
import pandas as pd
import pytest

from ehrlens.tables.columns import TABLES
from ehrlens.tables.ingest import ingest
from ehrlens.tables.sources import find_sources


@pytest.mark.parametrize(
    ("demo", "conventions", "rows"),
    [
        ("mimic-iii-demo", "complete", [129, 1761, 506, 10398, 61812]),
        ("mimic-iii-demo", "mimicsql", [129, 1716, 503, 10398, 53882]),
        ("mimic-iv-demo", "complete", [275, 4506, 722, 18087, 79307]),
    ],
)
def test_rows_are_kept_or_counted(test_data, tmp_path, demo, conventions, rows):
    ingest(test_data / demo, tmp_path, conventions=conventions)
    assert [len(pd.read_parquet(tmp_path / f"{table}.parquet")) for table in TABLES] == rows
    counted = pd.read_parquet(tmp_path / "counts.parquet").groupby("table")["rows"].sum()
    sources = ("admissions", "diagnoses_icd", "procedures_icd", "prescriptions", "labevents")
    for table, source in zip(TABLES, sources, strict=True):
        path = find_sources(test_data / demo)[source]
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
            assert counted[table] == sum(1 for _ in csv.DictReader(file))


def test_cells_are_spelled_as_in_gold_from_sqlite(test_data, tmp_path):
    ingest(test_data / "mimic-iii-demo", tmp_path, names=test_data / "mimicsql" / "id2name.csv")
    lines = (test_data / "demo-questions" / "lookups.jsonl").read_text(encoding="utf-8").splitlines()
    assert lines
    for lookup in map(json.loads, lines):
        for cell, gold in lookup["cells"].items():
            table, column = cell.replace("icd9_code", "icd_code").split(".")
            query = f"SELECT {column}::VARCHAR FROM read_parquet(?) WHERE hadm_id = ? AND {column} IS NOT NULL"
            found = duckdb.execute(query, [str(tmp_path / f"{table}.parquet"), lookup["hadm_id"]]).fetchall()
            assert {value for (value,) in found} == set(gold), (lookup["id"], cell)
