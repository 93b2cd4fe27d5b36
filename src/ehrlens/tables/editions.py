"""The raw columns that ingest reads from MIMIC-III and MIMIC-IV, under one set of names."""

from dataclasses import dataclass
from typing import Literal

# Each kind has a macro `as_<kind>` in sql/cells.sql.
Kind = Literal["text", "name", "phrase", "code", "reading", "verbatim", "integer", "number", "flag", "time"]


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind
    header: str | None  # None where the edition has no such column
    default: str = "NULL"  # its value then, as SQL text


def _fields(kind: Kind, names: str) -> list[Field]:
    return [Field(name, kind, name) for name in names.split()]


_KEYS = _fields("integer", "subject_id hadm_id")
_CODE = [Field("icd_code", "code", "icd9_code"), Field("icd_version", "integer", None, "'9'")]
_CODED = [*_KEYS, *_fields("integer", "seq_num"), *_CODE]
_TITLES = [*_CODE, *_fields("text", "short_title long_title")]

MIMIC_III = {
    "admissions": [
        *_KEYS,
        *_fields("time", "admittime dischtime"),
        *_fields("text", "admission_type admission_location discharge_location insurance language"),
        *_fields("text", "religion marital_status ethnicity"),
        *_fields("phrase", "diagnosis"),
        *_fields("flag", "hospital_expire_flag"),
    ],
    "patients": [
        *_fields("integer", "subject_id"),
        *_fields("code", "gender"),
        *_fields("time", "dob dod"),
        *_fields("flag", "expire_flag"),
        Field("anchor_age", "integer", None),
        Field("anchor_year", "integer", None),
    ],
    "diagnoses_icd": _CODED,
    "d_icd_diagnoses": _TITLES,
    "procedures_icd": _CODED,
    "d_icd_procedures": _TITLES,
    "prescriptions": [
        *_KEYS,
        *_fields("integer", "icustay_id"),
        Field("starttime", "time", "startdate"),
        Field("endtime", "time", "enddate"),
        *_fields("text", "drug_type formulary_drug_cd route"),
        *_fields("phrase", "drug"),
        *_fields("reading", "dose_val_rx"),
        *_fields("verbatim", "dose_unit_rx"),
    ],
    "labevents": [
        *_KEYS,
        *_fields("integer", "itemid"),
        *_fields("time", "charttime"),
        *_fields("reading", "value"),
        *_fields("number", "valuenum"),
        *_fields("verbatim", "valueuom"),
        *_fields("text", "flag"),
        Field("comments", "verbatim", None),
    ],
    "d_labitems": [*_fields("integer", "itemid"), *_fields("text", "label fluid category")],
}

_HEADERS_IN_IV = {
    "icd_code": "icd_code",
    "ethnicity": "race",
    "starttime": "starttime",
    "endtime": "stoptime",
    **{name: name for name in ("icd_version", "anchor_age", "anchor_year", "comments")},
    **dict.fromkeys(("dob", "expire_flag", "religion", "diagnosis", "short_title", "icustay_id")),
}
MIMIC_IV = {
    source: [Field(field.name, field.kind, _HEADERS_IN_IV.get(field.name, field.header)) for field in fields]
    for source, fields in MIMIC_III.items()
}

NAMES = [*_fields("integer", "subject_id"), *_fields("name", "name")]


def headers(fields: list[Field]) -> set[str]:
    return {field.header for field in fields if field.header}
