"""A table's features, and apart from them its labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ehrlens.errors import InputError
from ehrlens.predict.inputs.description import Description, Meaning, by_columns, by_file_name, read_description
from ehrlens.predict.inputs.files import read_cells
from ehrlens.predict.inputs.groups import groups_of
from ehrlens.predict.inputs.labels import read_labels
from ehrlens.predict.inputs.values import are_dates, are_numbers, as_numbers, plain_name, plain_value, plain_values

MOST_CATEGORIES = 100
_AN_ID = "an id or a row number"
_ID_WORDS = {"id", "ids", "idx", "mrn", "uuid", "identifier"}
_PERSON = r"patient|subject|participant|person"
_ID_NAME = re.compile(
    rf"unnamed\d+|index|row|no|nr|#|pid|{_PERSON}"
    rf"|(?:{_PERSON}|pt|record|case|sample|row|study|hadm|stay|serial|sl|encounter)(?:id|no|nr|nbr|num|number|#)"
)


@dataclass(frozen=True)
class Table:
    """What a method may see. It holds no label."""

    features: pd.DataFrame  # by readable name: floats, or text for a category
    units: dict[str, str]
    question: str
    answers: list[str]  # for each class. With two: No, Yes

    def is_number(self, column: str) -> bool:
        return self.features[column].dtype == float


@dataclass(frozen=True)
class Data:
    cells: pd.DataFrame  # as read
    table: Table
    classes: list[str]
    labels: np.ndarray  # positions in `classes`, or -1
    groups: np.ndarray  # rows that are alike, or of one patient, share a number
    notes: list[str]  # how the file was understood


def load_data(
    path: Path | str,
    columns: Path | str | None = None,
    target: str | None = None,
    question: str | None = None,
    positive: Sequence[str] = (),
) -> Data:
    path = Path(path)
    given = read_description(columns) if columns else by_file_name(path)
    cells = read_cells(path, given.header if given else ())
    about = given or by_columns(path, cells.columns) or Description()
    notes = [f"Columns as described in {about.source}."] * bool(about.source) + cells.attrs.get("notes", [])
    names = {plain_name(name): name for name in cells.columns}
    find = partial(_find, path, names)
    meanings = {find(name): meaning for name, meaning in about.columns.items()}
    group = find(about.group) if about.group else None
    ignored = {group, *map(find, about.ignore)}
    others = [
        name for plain, name in names.items() if name not in {*meanings, *ignored} and not _ID_NAME.fullmatch(plain)
    ]

    outcome = names.get(plain_name(about.target))
    if target and plain_name(target) != plain_name(about.target):
        outcome = find(target)
        about = replace(about, question="", positive=[], classes={}) if about.target else about  # they are for its own
    elif outcome and not (target or columns) and question and plain_name(question) != plain_name(about.question):
        notes.append(f"Left out {outcome}, which answers another question. To learn from it, give it as --target.")
        ignored.add(outcome)
        outcome, about = None, replace(about, positive=[], classes={})
    elif about.target and not outcome and others:  # one of which could be the target under another name
        find(about.target)
    classes, answers, labels = read_labels(
        cells[outcome] if outcome else pd.Series(None, cells.index, "str"),
        list(positive) or about.positive,
        about.classes,
    )

    kept = [name for name in cells if name not in ignored | {outcome}]
    values = {name: plain_values(cells[name], meanings.get(name, Meaning()).missing) for name in kept}
    reasons = {name: _why_not_a_feature(name, own, name in meanings) for name, own in values.items()}
    notes += [f"Left out {name}: {reason}." for name, reason in reasons.items() if reason]
    features, units = _features({name: own for name, own in values.items() if not reasons[name]}, meanings)
    if features.empty:
        raise InputError(f"{path} has no column to predict from. {' '.join(notes)}".strip())
    people = [values[name] for name, reason in reasons.items() if _AN_ID in reason and _names_a_person(name)]
    groups = groups_of(features, [plain_values(cells[group], [])] if group else people)
    return Data(cells, Table(features, units, question or about.question, answers), classes, labels, groups, notes)


def _find(path: Path, names: dict[str, str], name: str) -> str:
    if plain_name(name) not in names:
        close = get_close_matches(plain_name(name), names, n=1)
        advice = f"Did you mean {names[close[0]]}?" if close else f"It has {', '.join(list(names.values())[:30])}."
        raise InputError(
            f"{path} has no column {name}. {advice} If it has no labels, name no target, here or in a description."
        )
    return names[plain_name(name)]


def _readable(name: str) -> str:
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_|\.(?!\d)", " ", name).lower().split())


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d]+", _readable(name)))


def _is_quantity(name: str, values: pd.Series) -> bool:
    return not _words(name) & {"icd", "code", "zip", "zipcode", "postcode"} and are_numbers(values)


def _names_a_person(name: str) -> bool:
    return bool(re.fullmatch(r"p?id|pt(?:id|no)|name|.*(?:patient|subject|person|participant|mrn).*", plain_name(name)))


def _why_not_a_feature(name: str, values: pd.Series, described: bool) -> str:
    present, distinct = values.dropna(), values.nunique()
    if not distinct:
        return "it is empty"
    if described:
        return ""
    if re.fullmatch(r"probability(_.*)?", name):
        return "an earlier prediction"
    if distinct > 2 and (_ID_NAME.fullmatch(plain_name(name)) or _ID_WORDS & _words(name)):
        return _AN_ID
    if are_dates(values):
        return "dates"
    if distinct == len(values) >= 20 and present.str.fullmatch(r"\d{1,15}").all():
        numbers = present.astype(int)
        if (numbers.is_monotonic_increasing and distinct >= 50) or numbers.max() - numbers.min() < 1.5 * distinct:
            return _AN_ID
    if not _is_quantity(name, values) and (distinct > MOST_CATEGORIES or distinct == len(present) >= 20):
        return f"free text, {_AN_ID}"
    return ""


def _features(values: dict[str, pd.Series], meanings: dict[str, Meaning]) -> tuple[pd.DataFrame, dict[str, str]]:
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
