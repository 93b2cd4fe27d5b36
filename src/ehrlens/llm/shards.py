"""Results kept as small parquet shards."""

import hashlib
import json
import time
import uuid
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ehrlens.errors import InputError
from ehrlens.files import replacing

FORMAT = 1  # Raise this when the columns change, or when the same settings would give other results.
SAVE_SECONDS = 10


def digest(text: str, within: bytes = b"") -> bytes:
    return hashlib.sha256(within + text.encode()).digest()[:16]


class Shards:
    """The results for one set of settings. Shards have random names and never change, so writers need no lock."""

    def __init__(self, cache: Path, settings: dict[str, Any]) -> None:
        self._settings = json.dumps(settings, sort_keys=True)
        self._folder = cache / f"v{FORMAT}" / digest(self._settings).hex()
        self._unsaved: dict[bytes, Any] = {}
        self._saved_at = time.monotonic()

    def find(self, keys: set[bytes]) -> dict[bytes, Any]:
        found: dict[bytes, Any] = {}
        for path in sorted(self._folder.glob("*.parquet")):
            try:
                with pq.ParquetFile(path, page_checksum_verification=True) as shard:
                    columns = shard.read(use_threads=False).to_pydict()
                rows = list(zip(columns["key"], columns["value"], strict=True))
            except (OSError, ValueError, KeyError, pa.ArrowException):
                continue  # Damaged: its results are computed again.
            found.update(row for row in rows if row[0] in keys)
        return found

    def add(self, results: dict[bytes, Any]) -> None:
        self._unsaved.update(results)
        if time.monotonic() - self._saved_at >= SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        if not self._unsaved:
            return
        columns = {"key": list(self._unsaved), "value": list(self._unsaved.values())}
        table = pa.table(columns, metadata={"format": str(FORMAT), "settings": self._settings})
        try:
            with replacing(self._folder / f"{uuid.uuid4().hex}.parquet") as scratch:
                pq.write_table(table, scratch, compression="zstd", write_page_checksum=True)
        except OSError as error:
            raise InputError(f"Cannot write to the model cache {self._folder}: {error}") from error
        self._unsaved = {}
        self._saved_at = time.monotonic()
