"""The one description of the five tables. Ingest, records, gold answers, questions and plans all read it."""

from dataclasses import dataclass
from typing import Literal

TABLES = ("demographic", "diagnoses", "procedures", "prescriptions", "lab")

# key: joins the tables. fact: says what a row is about. reading: changes between repeats of one fact.
# helper: serves ordering and thresholds; no question asks for it and no record shows it.
Role = Literal["key", "fact", "reading", "helper"]


@dataclass(frozen=True)
class Column:
    table: str
    name: str
    type: str  # DuckDB's name for it
    role: Role
    label: str  # in records and gold answers
    also_said: str = ""  # other names that questions use, separated by |

    @property
    def id(self) -> str:
        return f"{self.table}.{self.name}"

    @property
    def names(self) -> list[str]:
        return [self.label, *filter(None, self.also_said.split("|"))]

    @property
    def is_number(self) -> bool:
        return self.type in ("INTEGER", "DOUBLE")


def _table(table: str, *columns: tuple) -> list[Column]:
    keys = [
        ("subject_id", "INTEGER", "key", "patient id", "subject id"),
        ("hadm_id", "INTEGER", "key", "admission id", "hadm id|hospital admission id"),
    ]
    return [Column(table, *column) for column in (*keys, *columns)]


def _coded(table: str, noun: str, plural: str) -> list[Column]:
    def named(*parts: str) -> str:
        forms = ("{noun} {part}", "{plural} {part}", "{part} of {noun}", "{part} of the {plural}", "{part} for {noun}")
        return "|".join(form.format(noun=noun, plural=plural, part=part) for part in parts for form in forms)

    return _table(
        table,
        ("icd_code", "VARCHAR", "fact", f"{noun} code", named("icd9 code", "icd code", "icd-9 code")),
        ("icd_version", "INTEGER", "helper", "ICD version"),
        ("short_title", "VARCHAR", "fact", f"{noun} short title", named("short title")),
        ("long_title", "VARCHAR", "fact", f"{noun} long title", named("long title", "full title")),
        ("seq_num", "INTEGER", "helper", "position"),
    )


# fmt: off
_ALL = [
    *_table(
        "demographic",
        ("name", "VARCHAR", "fact", "name", "full name|patient name"),
        ("marital_status", "VARCHAR", "fact", "marital status", "marriage status|status of marriage"),
        ("age", "INTEGER", "fact", "age", "age at admission"),
        ("dob", "TIMESTAMP", "fact", "date of birth", "birth date|birthdate|dob|birthday"),
        ("gender", "VARCHAR", "fact", "gender", "sex"),
        ("language", "VARCHAR", "fact", "language", "preferred language|spoken language|primary language"),
        ("religion", "VARCHAR", "fact", "religion", "faith|religious background|religious belief"),
        ("admission_type", "VARCHAR", "fact", "admission type", "type of admission|kind of admission"),
        ("days_stay", "INTEGER", "fact", "days of stay",
         "length of stay|days of hospital stay|duration of hospital stay|los|number of days in hospital"
         "|hospital stay|days of hospitalization|duration of hospitalization|number of days of hospital stay"),
        ("insurance", "VARCHAR", "fact", "insurance", "health insurance|insurance type|type of insurance|payer"),
        ("ethnicity", "VARCHAR", "fact", "ethnicity", "ethnic background|race|ethnic origin|ethnic group"),
        ("expire_flag", "INTEGER", "fact", "death status", "expire flag|vital status|status of death|mortality status"),
        ("hospital_expire_flag", "INTEGER", "fact", "death in hospital", "hospital expire flag|in-hospital death flag"),
        ("admission_location", "VARCHAR", "fact", "admission location",
         "location of admission|admission source|place of admission"),
        ("discharge_location", "VARCHAR", "fact", "discharge location",
         "location of discharge|discharge destination|disposition|place of discharge"),
        ("diagnosis", "VARCHAR", "fact", "primary disease",
         "primary diagnosis|primary diagnoses|admitting diagnosis|admission diagnosis|reason for admission"
         "|main disease"),
        ("dod", "TIMESTAMP", "fact", "date of death", "death date|dod|time of death"),
        ("dob_year", "INTEGER", "fact", "year of birth", "birth year|dob year"),
        ("dod_year", "INTEGER", "fact", "year of death", "death year|dod year"),
        ("admittime", "TIMESTAMP", "fact", "admission time",
         "time of admission|admission date|date of admission|admit time|date and time of admission"),
        ("dischtime", "TIMESTAMP", "fact", "discharge time",
         "time of discharge|discharge date|date of discharge|date and time of discharge"),
        ("admityear", "INTEGER", "fact", "admission year", "year of admission|admit year"),
    ),
    *_coded("diagnoses", "diagnosis", "diagnoses"),
    *_coded("procedures", "procedure", "procedures"),
    *_table(
        "prescriptions",
        ("icustay_id", "INTEGER", "reading", "ICU stay id", "icustay id|icu id"),
        ("drug_type", "VARCHAR", "fact", "drug type", "type of drug|type of medication|medication type"),
        ("drug", "VARCHAR", "fact", "drug name", "drug|medication|name of the drug|name of drug|medicine"),
        ("formulary_drug_cd", "VARCHAR", "fact", "drug code", "formulary code|code of the drug|medication code"),
        ("route", "VARCHAR", "fact", "drug route",
         "route|route of administration|route of drug administration|administration route|mode of administration"),
        ("drug_dose", "VARCHAR", "reading", "drug dose", "dose|dosage|drug dosage|dose of the drug"),
        ("starttime", "TIMESTAMP", "reading", "drug start", "drug start date|prescription start date"),
        ("endtime", "TIMESTAMP", "reading", "drug end", "drug end date|prescription end date|drug stop date"),
    ),
    *_table(
        "lab",
        ("itemid", "INTEGER", "fact", "lab item id", "item id|itemid|lab test item id|lab test id"),
        ("charttime", "TIMESTAMP", "reading", "lab chart time", "chart time|lab test chart time|time of the lab test"),
        ("flag", "VARCHAR", "reading", "lab flag",
         "lab test abnormal status|abnormal status|lab test status|abnormal flag"),
        ("value_unit", "VARCHAR", "reading", "lab value", "lab test value|lab result|value of the lab test"),
        ("label", "VARCHAR", "fact", "lab test", "lab test name|lab name|name of the lab test|label|lab test label"),
        ("fluid", "VARCHAR", "fact", "lab fluid", "lab test fluid|fluid|specimen|fluid tested"),
        ("category", "VARCHAR", "fact", "lab category", "lab test category|category|category of lab test"),
        ("valuenum", "DOUBLE", "helper", "numeric lab value"),
        ("valueuom", "VARCHAR", "helper", "lab unit"),
    ),
]
# fmt: on

COLUMNS = {column.id: column for column in _ALL}


def columns_of(table: str, *roles: Role) -> list[Column]:
    """A table's columns in stored order; with `roles`, only those."""
    return [column for column in _ALL if column.table == table and (not roles or column.role in roles)]
