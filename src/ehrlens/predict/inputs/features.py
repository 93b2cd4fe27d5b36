"""Which of a table's columns are features, and their values as numbers or categories."""

import re

import pandas as pd

from ehrlens.errors import InputError
from ehrlens.predict.inputs.description import Meaning
from ehrlens.predict.inputs.values import are_dates, are_numbers, as_numbers, plain_name, plain_value

MOST_CATEGORIES = 100
AN_ID = "an id or a row number"
_ID_WORDS = {"id", "ids", "idx", "mrn", "uuid", "identifier"}
_PERSON = r"patient|subject|participant|person"
ID_NAME = re.compile(
    rf"unnamed\d+|index|row|no|nr|#|pid|{_PERSON}"
    rf"|(?:{_PERSON}|pt|record|case|sample|row|study|hadm|stay|serial|sl|encounter)(?:id|no|nr|nbr|num|number|#)"
)


def _readable(name: str) -> str:
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_|\.(?!\d)", " ", name).lower().split())


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d]+", _readable(name)))


def _is_quantity(name: str, values: pd.Series) -> bool:
    return not _words(name) & {"icd", "code", "zip", "zipcode", "postcode"} and are_numbers(values)


def names_a_person(name: str) -> bool:
    return bool(re.fullmatch(r"p?id|pt(?:id|no)|name|.*(?:patient|subject|person|participant|mrn).*", plain_name(name)))


def why_not_a_feature(name: str, values: pd.Series, described: bool) -> str:
    present, distinct = values.dropna(), values.nunique()
    if not distinct:
        return "it is empty"
    if described:
        return ""
    if re.fullmatch(r"probability(_.*)?", name):
        return "an earlier prediction"
    if distinct > 2 and (ID_NAME.fullmatch(plain_name(name)) or _ID_WORDS & _words(name)):
        return AN_ID
    if are_dates(values):
        return "dates"
    if distinct == len(values) >= 20 and present.str.fullmatch(r"\d{1,15}").all():
        numbers = present.astype(int)
        if (numbers.is_monotonic_increasing and distinct >= 50) or numbers.max() - numbers.min() < 1.5 * distinct:
            return AN_ID
    if not _is_quantity(name, values) and (distinct > MOST_CATEGORIES or distinct == len(present) >= 20):
        return f"free text, {AN_ID}"
    return ""


def typed_features(values: dict[str, pd.Series], meanings: dict[str, Meaning]) -> tuple[pd.DataFrame, dict[str, str]]:
    own = {name: meanings.get(name, Meaning()) for name in values}
    numbers = as_numbers(
        {name: cells for name, cells in values.items() if not own[name].codes and _is_quantity(name, cells)}
    )
    features, units = {}, {}
    for name, cells in values.items():
        label = own[name].name or _readable(name)
        if label in features:
            raise InputError(f"Two columns would both be called {label!r}. Give each its own name.")
        codes = {plain_value(code): meaning for code, meaning in own[name].codes.items()}
        features[label] = numbers[name] if name in numbers else cells.map(codes).astype("str").fillna(cells)
        units[label] = own[name].unit
    return pd.DataFrame(features), units
