"""Finding the raw MIMIC files in a folder. The Snakefile calls this, so it imports nothing heavy."""

from pathlib import Path

from ehrlens.errors import InputError

SOURCES = (
    "admissions",
    "patients",
    "diagnoses_icd",
    "d_icd_diagnoses",
    "procedures_icd",
    "d_icd_procedures",
    "prescriptions",
    "labevents",
    "d_labitems",
)
NAMES_FILE = "id2name.csv"
# In order of preference: `gunzip -k` and conversions leave several forms of one table side by side.
ENDINGS = (".parquet", ".csv", ".csv.gz", ".tsv", ".tsv.gz")


def source_files(folder: Path | str) -> list[Path]:
    """The files that ingest would read."""
    names = find_names(folder)
    return [*find_sources(folder).values(), *([names] if names else [])]


def find_sources(folder: Path | str) -> dict[str, Path]:
    """Each raw table's file, whatever its letter case, in `folder` or in its `hosp` subfolder."""
    entries = _entries(Path(folder))
    if "hosp" in entries and entries["hosp"].is_dir():
        entries = _entries(entries["hosp"])
    found = {}
    for source in SOURCES:
        forms = [entries[source + ending] for ending in ENDINGS if source + ending in entries]
        if files := [path for path in forms if path.is_file()]:
            found[source] = files[0]
    if missing := [source.upper() for source in SOURCES if source not in found]:
        raise InputError(
            f"{folder} lacks {', '.join(missing)}. Name the folder that holds MIMIC's raw tables, "
            f"each ending in one of {', '.join(ENDINGS)}, in any letter case."
        )
    return found


def find_names(folder: Path | str) -> Path | None:
    return _entries(Path(folder)).get(NAMES_FILE)


def _entries(folder: Path) -> dict[str, Path]:
    try:
        return {path.name.lower(): path for path in sorted(folder.iterdir())}
    except OSError as error:
        raise InputError(f"Cannot read the MIMIC folder {folder}: {error.strerror}.") from error
