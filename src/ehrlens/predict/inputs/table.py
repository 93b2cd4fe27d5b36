"""A table's features, and apart from them its labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ehrlens.errors import InputError
from ehrlens.predict.inputs.description import Description, Meaning, by_columns, by_file_name, read_description
from ehrlens.predict.inputs.files import read_cells
from ehrlens.predict.inputs.labels import read_labels
from ehrlens.predict.inputs.values import are_dates, are_numbers, as_numbers, plain_name, plain_value, plain_values

MOST_CATEGORIES = 100
_AN_ID = "an id or a row number"
_ID_WORDS = {"id", "ids", "idx", "mrn", "uuid", "identifier"}
_ID_NAME = re.compile(
    r"unnamed\d+|index|row|no|nr|#"
    r"|(?:patient|subject|record|case|sample|row|study|hadm|stay|serial|sl|encounter)(?:id|no|nr|nbr|num|number)"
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
    description = given or by_columns(path, cells.columns) or Description()
    notes = [f"Columns as described in {description.source}."] * bool(description.source)
    if target and description.target and plain_name(target) != plain_name(description.target):
        description = replace(description, question="", positive=[], classes={})  # they are about another target
    names = {plain_name(name): name for name in cells.columns}

    def find(name: str) -> str:
        if plain_name(name) not in names:
            close = get_close_matches(plain_name(name), names, n=1)
            advice = f"Did you mean {names[close[0]]}?" if close else f"It has {', '.join(cells.columns[:30])}."
            raise InputError(f"{path} has no column {name}. {advice} For a table with no labels, give no target.")
        return names[plain_name(name)]

    target = target or description.target
    unlabelled = not target or (
        plain_name(target) == plain_name(description.target) and plain_name(target) not in names
    )
    outcome = None if unlabelled else find(target)
    classes, answers, labels = read_labels(
        cells[outcome] if outcome else pd.Series(None, cells.index, "str"),
        list(positive) or description.positive,
        description.classes,
    )
    meanings = {find(name): meaning for name, meaning in description.columns.items()}
    group = find(description.group) if description.group else None
    ignored = {outcome, group, *map(find, description.ignore)}
    values = {
        name: plain_values(cells[name], meanings.get(name, Meaning()).missing) for name in cells if name not in ignored
    }
    reasons = {name: _why_not_a_feature(name, own, name in meanings) for name, own in values.items()}
    notes += [f"Left out {name}: {reason}." for name, reason in reasons.items() if reason]
    features, units = _features({name: own for name, own in values.items() if not reasons[name]}, meanings)
    if features.empty:
        raise InputError(f"{path} has no column to predict from. {' '.join(notes)}".strip())
    ids = [values[name] for name, reason in reasons.items() if reason == _AN_ID and _names_a_person(name)]
    alike = pd.util.hash_pandas_object(features, index=False)
    groups = _joined([alike, *([plain_values(cells[group], [])] if group else ids)])
    return Data(
        cells, Table(features, units, question or description.question, answers), classes, labels, groups, notes
    )


def _readable(name: str) -> str:
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower().split())


def _names_a_person(name: str) -> bool:
    return bool(re.fullmatch(r"id|.*(?:patient|subject|person|participant|mrn).*", plain_name(name)))


def _why_not_a_feature(name: str, values: pd.Series, described: bool) -> str:
    present, distinct = values.dropna(), values.nunique()
    if not distinct:
        return "it is empty"
    if described:
        return ""
    if re.fullmatch(r"probability(_.*)?", name):
        return "an earlier prediction"
    if _ID_NAME.fullmatch(plain_name(name)) or _ID_WORDS & set(re.split(r"\W+", _readable(name))):
        return _AN_ID
    if are_dates(values):
        return "dates"
    if distinct == len(values) >= 20 and present.str.fullmatch(r"\d{1,15}").all():
        numbers = present.astype(int)
        if numbers.is_monotonic_increasing or numbers.max() - numbers.min() < 1.5 * distinct:
            return _AN_ID
    if not are_numbers(values) and (distinct > MOST_CATEGORIES or distinct == len(present) >= 20):
        return "free text or an id"
    return ""


def _features(values: dict[str, pd.Series], meanings: dict[str, Meaning]) -> tuple[pd.DataFrame, dict[str, str]]:
    own = {name: meanings.get(name, Meaning()) for name in values}
    numbers = as_numbers({name: cells for name, cells in values.items() if not own[name].codes and are_numbers(cells)})
    features, units = {}, {}
    for name, cells in values.items():
        label = own[name].name or _readable(name)
        if label in features:
            raise InputError(f"Two columns would both be called {label!r}. Give each its own name.")
        codes = {plain_value(code): meaning for code, meaning in own[name].codes.items()}
        features[label] = numbers[name] if name in numbers else cells.map(codes).astype("str").fillna(cells)
        units[label] = own[name].unit
    return pd.DataFrame(features), units


def _joined(keys: list[pd.Series]) -> np.ndarray:
    """A number for each row. Rows that share any key, directly or through other rows, get the same."""
    rows = np.arange(len(keys[0]))
    firsts = [pd.Series(rows).groupby(key.to_numpy()).transform("first").fillna(pd.Series(rows)) for key in keys]
    links = (np.tile(rows, len(keys)), np.concatenate(firsts).astype(int))
    return connected_components(coo_array((np.ones(len(links[0])), links), shape=(len(rows), len(rows))))[1]
