"""Save results as CSV or parquet."""

from pathlib import Path
from typing import TYPE_CHECKING

from ehrlens.errors import InputError
from ehrlens.files import replacing

if TYPE_CHECKING:
    import pandas as pd

# What a spreadsheet would run: a cell that starts with one of = + - @, unless it is just a number.
_FORMULA = r"^(?![+-]?\d*\.?\d+$)(?=\s*[=+\-@]|[\t\r])"


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".parquet") or path.is_dir():
        raise InputError(f"--out needs a file that ends in .csv or .parquet, not {path}.")


def export(frame: "pd.DataFrame", path: Path) -> None:
    """The file is readable by its owner alone. In CSV, an apostrophe goes before a cell that looks like a formula."""
    try:
        with replacing(path) as scratch:
            scratch.touch(0o600)
            if path.suffix.lower() == ".parquet":
                frame.to_parquet(scratch, index=False)
            else:
                texts = frame.select_dtypes(["object", "str"]).astype(object).replace(_FORMULA, "'", regex=True)
                frame.assign(**dict(texts.items())).to_csv(scratch, index=False)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
