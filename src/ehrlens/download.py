"""Downloading the open data sets: the two MIMIC demos, MIMICSQL and the paper's released benchmark."""

import hashlib
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError

from tqdm import tqdm

from ehrlens.errors import InputError
from ehrlens.tables.sources import SOURCES

TIMEOUT_SECONDS = 30
CHUNK_BYTES = 1 << 16


@dataclass(frozen=True)
class Release:
    address: str
    files: dict[str, str]  # the path under the address: the path under the local folder
    checksums: str | None = None


DOWNLOADS = {
    "mimic-iii-demo": Release(
        "https://physionet.org/files/mimiciii-demo/1.4/",
        {f"{source.upper()}.csv": f"{source.upper()}.csv" for source in SOURCES},
        "SHA256SUMS.txt",
    ),
    "mimic-iv-demo": Release(
        "https://physionet.org/files/mimic-iv-demo/2.2/",
        {f"hosp/{source}.csv.gz": f"hosp/{source}.csv.gz" for source in SOURCES},
        "SHA256SUMS.txt",
    ),
    "mimicsql": Release(
        "https://raw.githubusercontent.com/wangpinggl/TREQS/1c3bda58b08fce0015ae1c6680cc928b3c2580cf/",
        {
            **{f"mimicsql_data/mimicsql_natural_v2/{part}.json": f"{part}.json" for part in ("train", "dev", "test")},
            "evaluation/process_mimic_db/id2name.csv": "id2name.csv",
        },
    ),
    "released": Release(
        "https://raw.githubusercontent.com/jeslev/llm-patient-ehr/63e9c3fb9a7b804f4059f12077c504d212609387/",
        {
            f"data/{file}": file
            for file in (
                *(f"mimic_ask/{part}_orig.json" for part in ("train", "dev", "test")),
                *(f"mimic_search/query_id_{part}.tsv" for part in ("train", "dev", "test", "minitest")),
                *(f"mimic_search/gold_{part}.txt" for part in ("train", "dev", "test")),
            )
        },
    ),
}


def download(name: str, folder: Path | str) -> None:
    """Fetch a data set into `folder`. Whole files are kept, and cut-off ones resume where they stopped."""
    if name not in DOWNLOADS:
        raise InputError(f"There is no download named {name!r}. Choose from {', '.join(DOWNLOADS)}.")
    release = DOWNLOADS[name]
    checksums = _checksums(release, Path(folder))
    for remote, local in release.files.items():
        path, checksum = Path(folder, local), checksums.get(remote)
        if not (path.is_file() and _matches(path, checksum)):
            _fetch(release.address + remote, path, checksum)


def _checksums(release: Release, folder: Path) -> dict[str, str]:
    """The release's checksums. They are kept, so that a finished download can be checked without a network."""
    if not release.checksums:
        return {}
    url, path = release.address + release.checksums, folder / release.checksums
    if not path.is_file():
        _fetch(url, path, None)
    lines = [line.split() for line in path.read_text(encoding="utf-8", errors="replace").splitlines()]
    checksums = {words[1].lstrip("*"): words[0].lower() for words in lines if len(words) == 2}
    if missing := [remote for remote in release.files if remote not in checksums]:
        path.unlink()
        raise InputError(f"{url} has no checksum for {missing[0]}. A proxy or a login page may have answered instead.")
    return checksums


def _matches(path: Path, checksum: str | None) -> bool:
    if checksum is None:
        return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == checksum


def _fetch(url: str, path: Path, checksum: str | None) -> None:
    part = path.with_name(f"{path.name}.part")
    with _explaining(url, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        resumed = part.exists()
        _continue(url, part)
        if resumed and not _matches(part, checksum):  # the earlier bytes may be the bad ones
            part.unlink()
            _continue(url, part)
    if not _matches(part, checksum):
        part.unlink()
        raise InputError(f"{url} does not match its published checksum. Run again, or download it by hand to {path}.")
    part.replace(path)


def _continue(url: str, part: Path) -> None:
    """Append the bytes that `part` lacks."""
    start = part.stat().st_size if part.exists() else 0
    request = urllib.request.Request(url, headers={"Range": f"bytes={start}-"} if start else {})
    try:
        response = urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS)
    except HTTPError as error:
        if not start or error.code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            raise
        part.unlink()
        return _continue(url, part)
    if response.status != HTTPStatus.PARTIAL_CONTENT:
        start = 0
    total = None if response.length is None else start + response.length
    progress = tqdm(desc=part.stem, initial=start, total=total, unit="B", unit_scale=True, disable=None)
    with response, progress, part.open("ab" if start else "wb") as file:
        while chunk := response.read(CHUNK_BYTES):
            progress.update(file.write(chunk))
        if total is not None and file.tell() < total:
            raise ConnectionError(f"the connection closed after {file.tell():,} of {total:,} bytes")
    return None


@contextmanager
def _explaining(url: str, path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, HTTPException) as error:
        cause = error if isinstance(error, HTTPError) else getattr(error, "reason", error)
        raise InputError(
            f"Cannot download {url}: {cause}. Check the network and run again, or download it by hand to {path}."
        ) from error
