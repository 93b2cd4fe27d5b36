"""Finding a raw file's header: its line, its separator and its column names."""

import csv
import gzip
import re
import zlib
from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ehrlens.errors import InputError

SEPARATORS = ",;\t|"
LINES_SEARCHED = 50
LONGEST_LINE = 20_000


@dataclass(frozen=True)
class Header:
    names: list[str]  # in lower case, with underscores
    separator: str = ","
    lines_to_skip: int = 0  # up to the first row of data
    numeric: frozenset[str] = frozenset()  # the columns that a parquet file stores as numbers


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def find_header(path: Path, wanted: Set[str]) -> Header:
    """The line near the top that names most of `wanted`. If none names any, the first line is data."""
    if is_parquet(path):
        return _parquet_header(path)
    candidates = [
        Header([_plain(cell) for cell in next(csv.reader([line], delimiter=separator))], separator, number)
        for number, line in enumerate(_first_lines(path), start=1)
        for separator in SEPARATORS
    ]
    best = max(candidates, key=lambda header: len(wanted & set(header.names)))
    if wanted & set(best.names):
        return best
    widest = max(candidates[: len(SEPARATORS)], key=lambda header: len(header.names))
    return Header(widest.names, widest.separator)


def require_columns(path: Path, header: Header, wanted: Set[str]) -> None:
    if missing := sorted(wanted - set(header.names)):
        lack = "the column" if len(missing) == 1 else "a header with the columns"
        raise InputError(f"{path} lacks {lack} {', '.join(missing)}.")
    if repeated := sorted(name for name in wanted if header.names.count(name) > 1):
        raise InputError(f"{path} has more than one column named {', '.join(repeated)}. Keep one.")


def _plain(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().strip("\"'").strip().lower())


def _first_lines(path: Path) -> list[str]:
    lines = list(islice(read_lines(path), LINES_SEARCHED))
    _refuse_lfs_pointer(path)
    if not lines:
        raise InputError(f"{path} is empty.")
    return lines


def read_lines(path: Path, longest: int = LONGEST_LINE) -> Iterator[str]:
    try:
        with (gzip.open if is_gzip(path) else open)(path, "rt", encoding="utf-8-sig") as file:
            yield from iter(lambda: file.readline(longest), "")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (OSError, EOFError, zlib.error) as error:
        _refuse_lfs_pointer(path)
        raise InputError(f"Cannot read {path}: {error}") from error


def _parquet_header(path: Path) -> Header:
    try:
        schema = pq.read_schema(path)
    except (OSError, pa.ArrowException) as error:
        _refuse_lfs_pointer(path)
        raise InputError(f"Cannot read {path}: {error}") from error
    numeric = [field.name for field in schema if pa.types.is_integer(field.type) or pa.types.is_floating(field.type)]
    return Header([_plain(name) for name in schema.names], numeric=frozenset(map(_plain, numeric)))


def _refuse_lfs_pointer(path: Path) -> None:
    try:
        with path.open("rb") as file:
            start = file.read(100)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is a Git LFS pointer, not the data. Fetch it with `git lfs pull`.")
