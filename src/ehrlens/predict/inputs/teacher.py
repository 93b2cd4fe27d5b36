"""A file of another model's probabilities, with a row for each of the table's, in its order."""

from pathlib import Path

import numpy as np

from ehrlens.errors import InputError
from ehrlens.predict.inputs.files import read_cells
from ehrlens.predict.inputs.values import as_numbers, plain_name, plain_values


def probability_columns(classes: list[str]) -> list[str]:
    return ["probability"] if len(classes) == 2 else [f"probability_{name}" for name in classes]


def read_teacher(path: Path, rows: int, classes: list[str]) -> np.ndarray:
    """Its columns are named as `ehrlens predict` names them. With two classes, a lone column may have any name."""
    if not path.is_file():
        raise InputError(f"The teacher must be prior, zero-shot or a file, and {path} is none of them.")
    cells, wanted = read_cells(path), probability_columns(classes)
    names = {plain_name(name): name for name in cells}
    if len(names) == len(wanted) == 1:
        names = {wanted[0]: cells.columns[0]}
    if missing := [name for name in wanted if plain_name(name) not in names]:
        raise InputError(f"{path} lacks the column {missing[0]}.")
    if len(cells) != rows:
        raise InputError(f"{path} has {len(cells):,} rows, but the table has {rows:,}.")
    columns = as_numbers({name: plain_values(cells[names[plain_name(name)]], []) for name in wanted})
    values = np.column_stack(list(columns.values()))
    values = np.hstack([1 - values, values]) if len(classes) == 2 else values
    if len(wrong := np.flatnonzero(~((values >= 0) & (values <= 1)).all(1) | (values.sum(1) == 0))):
        raise InputError(f"{path}, row {wrong[0] + 1}: expected probabilities from 0 to 1.")
    return values / values.sum(1, keepdims=True)
