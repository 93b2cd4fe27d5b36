"""Write a record as text."""

import html
from collections.abc import Callable
from itertools import groupby

import pandas as pd

from ehrlens.records.features import Feature, Record, each_record
from ehrlens.tables.columns import COLUMNS, TABLES, columns_of

# How a sentence about each table opens, and the column that it names first.
_OPENINGS = {
    "diagnoses": ("The patient was diagnosed with", "long_title", "a condition"),
    "procedures": ("The patient underwent", "long_title", "a procedure"),
    "prescriptions": ("The patient was prescribed", "drug", "a drug"),
    "lab": ("The patient was tested for", "label", "a lab item"),
}
_SHOWN = {table: columns_of(table, "fact") + columns_of(table, "reading") for table in TABLES} | {
    "demographic": columns_of("demographic", "key", "fact")
}
# Within a sentence about a drug, "route" says as much as "drug route".
_BRIEF = {
    table: {
        c.name: c.label.split(" ", 1)[1] if c.label.startswith(("diagnosis", "procedure", "drug", "lab")) else c.label
        for c in _SHOWN[table]
    }
    for table in _OPENINGS
}


def _listed(table: str, cells: dict[str, str], omit: str = "") -> str:
    return ", ".join(
        f"{label} {cells[name]}" for name, label in _BRIEF[table].items() if name in cells and name != omit
    )


def _sentence(feature: Feature) -> str:
    table, facts, readings = feature
    if table == "demographic":
        ((name, value),) = facts.items()
        return f"The {COLUMNS[f'demographic.{name}'].label} is {value}."
    opening, lead, unnamed = _OPENINGS[table]
    sentence = f"{opening} {facts.get(lead, unnamed)}"
    if details := _listed(table, facts, omit=lead):
        sentence += f" ({details})"
    if readings:
        sentence += ": " + "; ".join(_listed(table, reading) for reading in readings)
    return sentence + "."


def txt(record: Record) -> str:
    """A sentence for each feature, and a paragraph for each table."""
    return "\n".join(" ".join(map(_sentence, features)) for _, features in groupby(record, lambda f: f.table))


def _html_row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell, quote=False)}</{tag}>" for cell in cells) + "</tr>"


def xsep(record: Record) -> str:
    """An HTML table for each table, with a line for each row."""
    lines = []
    for table, features in groupby(record, lambda f: f.table):
        rows = [facts | reading for _, facts, readings in features for reading in readings or [{}]]
        if table == "demographic":
            rows = [{name: value for row in rows for name, value in row.items()}]
        columns = [column for column in _SHOWN[table] if any(column.name in row for row in rows)]
        lines += ["<table>", _html_row("th", [column.label for column in columns])]
        lines += [_html_row("td", [row.get(column.name, "") for column in columns]) for row in rows]
        lines.append("</table>")
    return "\n".join(lines)


LAYOUTS: dict[str, Callable[[Record], str]] = {"txt": txt, "xsep": xsep}


def lay_out(stored: pd.DataFrame, layout: str) -> pd.DataFrame:
    """Stored features as whole texts: `hadm_id`, `text`."""
    texts = [(hadm_id, LAYOUTS[layout](record)) for hadm_id, record in each_record(stored)]
    return pd.DataFrame(texts, columns=["hadm_id", "text"])
