"""What the tables hold."""

from collections import Counter
from datetime import datetime

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ehrlens.tables.columns import TABLES, columns_of


def pick(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def counts(tables, table):
    return {(row["outcome"], row["reason"]): row["rows"] for row in tables["counts"] if row["table"] == table}


@pytest.mark.parametrize("edition", ["iii", "iv"])
def test_outputs_have_the_described_columns(raw, raw_iv, edition):
    raw = raw.save() if edition == "iii" else raw_iv
    tables = raw.ingest()
    for table in TABLES:
        described = duckdb.execute("DESCRIBE FROM read_parquet(?)", [str(raw.out / f"{table}.parquet")]).fetchall()
        assert [row[:2] for row in described] == [(column.name, column.type) for column in columns_of(table)]
    for table in ("diagnoses", "procedures"):
        assert list(tables[f"dictionary_{table}"][0]) == ["icd_code", "icd_version", "short_title", "long_title"]
    assert list(tables["dictionary_lab"][0]) == ["itemid", "label", "fluid", "category"]


@pytest.mark.parametrize(("conventions", "masked_age"), [("complete", 91), ("mimicsql", 89)])
def test_ages_and_stays(raw, conventions, masked_age):
    people = raw.save().ingest(conventions=conventions)["demographic"]
    assert pick(people, "age", "days_stay", "dob_year", "dod_year") == [
        (50, 7, 2100, None),
        (masked_age, 18, 1804, 2104),
    ]
    assert people[0]["diagnosis"] == "CHEST PAIN; RULE OUT MI"


def test_codes_are_text(raw):
    tables = raw.save().ingest()
    assert pick(tables["procedures"], "icd_code", "short_title") == [("0744", "Adrenal"), ("744", "Cesarean")]
    assert pick(tables["dictionary_procedures"], "icd_code") == [("0040",), ("0744",), ("744",)]


def test_late_rows_are_not_forced_into_the_type_of_early_ones(raw):
    for value in ["7"] * 30_000 + ["0040", "1.6"]:
        raw.add("labevents", value=value, valuenum=value, valueuom="")
    raw.rows["labevents"] = raw.rows["labevents"][3:]
    lab = raw.save().ingest()["lab"]
    assert Counter(pick(lab, "value_unit", "valuenum")) == {("7", 7): 30_000, ("0040", 40): 1, ("1.6", 1.6): 1}


@pytest.mark.parametrize("word", ["None", "NA", "N/A", "NULL"])
def test_words_for_nothing_are_text(raw, word):
    raw.add("labevents", value=word, valuenum=word, valueuom="")
    raw.add("prescriptions", drug=word, route=word, dose_val_rx=word, dose_unit_rx="")
    tables = raw.save().ingest()
    assert (word, None) in pick(tables["lab"], "value_unit", "valuenum")
    assert (word, word, word) in pick(tables["prescriptions"], "drug", "route", "drug_dose")


def test_stray_spaces_survive_only_where_mimicsql_has_them(raw):
    raw.add("prescriptions", drug="Senna ", drug_type=" BASE ", route=" ")
    assert ("Senna ", "BASE", None) in pick(raw.save().ingest()["prescriptions"], "drug", "drug_type", "route")


def test_complete_keeps_and_counts_imperfect_rows(raw):
    tables = raw.save().ingest()
    assert pick(tables["diagnoses"], "icd_code", "short_title") == [("4280", "CHF NOS"), ("6009", None)]
    assert counts(tables, "diagnoses") == {("kept", ""): 1, ("kept", "no dictionary entry"): 1}
    assert set(pick(tables["lab"], "hadm_id", "value_unit")) == {(11, "1.6mg/dL"), (22, "NEG")}
    assert counts(tables, "lab") == {("kept", ""): 1, ("kept", "no unit"): 1, ("left out", "no admission"): 1}


def test_mimicsql_drops_and_counts_imperfect_rows(raw):
    tables = raw.save().ingest(conventions="mimicsql")
    assert pick(tables["prescriptions"], "drug_dose") == [("2.5mg",)]
    assert counts(tables, "diagnoses") == {("kept", ""): 1, ("left out", "no dictionary entry"): 1}
    assert counts(tables, "lab") == {("kept", ""): 1, ("left out", "no unit"): 1, ("left out", "no admission"): 1}


def test_an_admission_of_an_unknown_patient(raw):
    raw.add("admissions", subject_id="3", hadm_id="33")
    raw.add("diagnoses_icd", subject_id="3", hadm_id="33")
    assert pick(raw.save().ingest()["demographic"], "hadm_id", "age", "expire_flag")[-1] == (33, None, None)
    assert counts(raw.ingest(conventions="mimicsql"), "diagnoses")["left out", "unknown admission"] == 1


def test_mimic_iv(raw_iv):
    tables = raw_iv.ingest()
    people = pick(tables["demographic"], "age", "ethnicity", "expire_flag", "dod", "dob", "religion", "diagnosis")
    assert people == [(55, "WHITE", 1, datetime(2157, 9, 2), None, None, None)]
    assert pick(tables["diagnoses"], "icd_version", "long_title") == [(9, "Fall"), (10, "Metabolic disorder")]
    assert set(pick(tables["lab"], "value_unit", "valuenum")) == {("0.04ng/mL", 0.04), ("DETECTED", None)}


def test_repeated_keys_multiply_nothing(raw):
    before = raw.save().ingest()
    for source in ("admissions", "patients", "d_icd_diagnoses", "d_icd_procedures", "d_labitems"):
        raw.add(source)
    after = raw.save().ingest()
    assert counts(after, "demographic") == {("kept", ""): 2, ("left out", "repeats another row"): 1}
    assert {**after, "counts": None} == {**before, "counts": None}


@pytest.mark.parametrize(
    ("source", "change", "key"),
    [
        ("admissions", {"insurance": "Medicaid"}, "hadm_id 11"),
        ("patients", {"gender": "M"}, "subject_id 1"),
        ("d_icd_diagnoses", {"short_title": "Other"}, "icd_code 4280"),
        ("d_labitems", {"label": "Other"}, "itemid 50001"),
    ],
)
def test_conflicting_keys_are_refused(raw, source, change, key):
    raw.add(source, **change)
    assert f"{source}.csv has rows that differ but share {key}" in raw.save().refusal()


@pytest.mark.parametrize(
    "text",
    ["1,Ann O'Neil\n2,Bo\xa0Li\n", "\ufeff1,Ann O'Neil\r\n2,Bo Li", "SUBJECT_ID;NAME\n1; Ann O'Neil\n2; Bo Li\n"],
)
def test_names_come_from_the_argument_or_else_the_folder(raw, tmp_path, text):
    assert pick(raw.save().ingest()["demographic"], "name") == [(None,), (None,)]
    (raw.folder / "id2name.csv").write_bytes(text.encode())
    assert pick(raw.ingest()["demographic"], "name") == [("Ann O'Neil",), ("Bo Li",)]
    (tmp_path / "other.csv").write_text("2,Cy Young\n")
    assert pick(raw.ingest(names=tmp_path / "other.csv")["demographic"], "name") == [(None,), ("Cy Young",)]


def test_unknown_conventions_are_refused(raw):
    assert "complete or mimicsql" in raw.save().refusal(conventions="all")


CELL = st.text("aZ09 ,;'\"\\%é<\n", max_size=6).map(lambda text: text.strip())
LAB_ROW = st.fixed_dictionaries(
    {
        "hadm_id": st.sampled_from(["11", "11", "22", "99", ""]),
        "itemid": st.sampled_from(["50001", "7"]),
        "value": CELL,
        "valueuom": CELL,
    }
)


@settings(max_examples=25)
@given(st.lists(LAB_ROW, min_size=1, max_size=12), st.sampled_from(",;\t"), st.sampled_from(["complete", "mimicsql"]))
def test_every_lab_row_is_kept_as_written_or_counted(new_raw, rows, separator, conventions):
    raw = new_raw()
    template = {**raw.rows["labevents"][0], "valuenum": ""}
    raw.rows["labevents"] = [{**template, **row} for row in rows]
    tables = raw.save(delimiter=separator).ingest(conventions=conventions)
    kept = [row for row in rows if row["hadm_id"] == "11"]
    if conventions == "mimicsql":
        kept = [row for row in kept if row["itemid"] == "50001" and row["value"] and row["valueuom"]]
    expected = [(row["value"] + row["valueuom"] if row["value"] else None,) for row in kept]
    assert Counter(pick(tables["lab"], "value_unit")) == Counter(expected)
    assert sum(counts(tables, "lab").values()) == len(rows)
    assert sum(number for (outcome, _), number in counts(tables, "lab").items() if outcome == "kept") == len(kept)
