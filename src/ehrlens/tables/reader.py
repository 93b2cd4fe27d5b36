"""Showing a raw file to DuckDB as a view with checked types. Nothing is sniffed: every cell starts as text."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from ehrlens.errors import InputError
from ehrlens.tables.editions import Field, headers
from ehrlens.tables.header import Header, find_header, is_gzip, is_parquet, require_columns

SAMPLED_ROWS = 10_000
_CELL_ERROR = re.compile(r"bad cell: (.*)", re.DOTALL)


def literal(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn DuckDB's complaints about a file into one message that names it."""
    try:
        yield
    except (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.IOException) as error:
        if cell := _CELL_ERROR.search(str(error)):
            raise InputError(f"{path}, {cell[1]}") from None
        # The rest of DuckDB's message quotes a patient's row and suggests options that users cannot set.
        text = re.sub(r"Original Line:.*?\n(?=Expected|Invalid|Value|Maximum)", "", str(error), flags=re.DOTALL)
        cause = " ".join(re.split(r"\n\n|Possible|Original Line", text)[0].split(": ", 1)[-1].split())
        raise InputError(f"Cannot read {path}: {cause}") from None


def create_view(
    db: duckdb.DuckDBPyConnection, view: str, path: Path, fields: list[Field], *, has_header: bool = True
) -> None:
    """Create `view` with one typed column a field. A bad cell stops the query that reads it."""
    wanted = headers(fields)
    header = find_header(path, wanted)
    if not has_header and not wanted <= set(header.names):
        header = Header([field.name for field in fields], header.separator)
    require_columns(path, header, wanted)
    position = {field.name: header.names.index(field.header) for field in fields if field.header}
    cells = ", ".join(
        f'{f"c{position[field.name]}" if field.header else field.default}::VARCHAR AS "{field.name}"'
        for field in fields
    )
    # Spreadsheets save empty rows as a line of separators.
    filled = ", ".join(f"c{index}::VARCHAR" for index in position.values())
    text = f"(SELECT {cells} FROM {_scan(path, header)} WHERE coalesce({filled}) IS NOT NULL)"
    with blaming(path):
        day_first, decimal_comma = _habits(db, text, fields)
        hints = {"time": f", {day_first}", "number": f", {decimal_comma}", "reading": f", {decimal_comma}"}
        typed = ", ".join(
            f'as_{field.kind}("{field.name}", {literal(field.header)}{hints.get(field.kind, "")}) AS "{field.name}"'
            for field in fields
        )
        db.execute(f"CREATE VIEW {view} AS SELECT {typed} FROM {text}")


def _scan(path: Path, header: Header) -> str:
    """The file as a table with the columns c0, c1, ..."""
    file = literal(glob.escape(str(path.absolute())))
    numbered = [f"c{index}" for index in range(len(header.names))]
    if is_parquet(path):
        return f"read_parquet({file}, hive_partitioning = false) AS file({', '.join(numbered)})"
    columns = ", ".join(f"{name}: 'VARCHAR'" for name in numbered)
    return (
        f"read_csv({file}, auto_detect = false, header = false, hive_partitioning = false, columns = {{{columns}}}, "
        f"skip = {header.lines_to_skip}, delim = {literal(header.separator)}, quote = '\"', escape = '\"', "
        f"compression = {literal('gzip' if is_gzip(path) else 'none')})"
    )


def _habits(db: duckdb.DuckDBPyConnection, text: str, fields: list[Field]) -> tuple[str, str]:
    """Whether the first rows put the day first, and use decimal commas. NULL where they do not settle it."""

    def settled(test: str, *kinds: str) -> str:
        cells = ", ".join(f'"{field.name}"' for field in fields if field.kind in kinds)
        if not cells:
            return "NULL"
        sample = f"SELECT unnest([{cells}]) AS cell FROM (FROM {text} LIMIT {SAMPLED_ROWS})"
        answers = db.execute(
            f"SELECT DISTINCT {test}(trim(cell)) AS seen FROM ({sample}) WHERE seen NOTNULL"
        ).fetchall()
        return str(answers[0][0]) if len(answers) == 1 else "NULL"

    # Free text may hold any comma, so a column of true numbers is the better witness.
    numbers = "number" if any(field.kind == "number" for field in fields) else "reading"
    return settled("shows_day_first", "time"), settled("shows_decimal_comma", numbers)
