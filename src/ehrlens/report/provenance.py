"""What a reader needs beside the scores: how they were made, and how many records were cut."""

from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

_PACKAGES = ("ehrlens", "torch", "transformers", "duckdb", "bm25s", "rouge-score", "bert-score", "ir-measures")


def shortened_records(runs: Iterable[Path | str]) -> pd.DataFrame:
    """For each experiment that gave records to a model: how many, and how many of them were shortened."""
    rows = []
    for path in map(Path, runs):
        run = pd.read_parquet(path)
        if "shortened" in run:
            records = run.dropna(subset="shortened").drop_duplicates("hadm_id")
            rows.append((path.stem, len(records), int(records["shortened"].sum())))
    return pd.DataFrame(rows, columns=["experiment", "records", "shortened"])


def settings_used(config: dict[str, Any]) -> dict[str, str]:
    def listed(settings: dict[str, Any]) -> str:
        return ", ".join(f"{key}: {value}" for key, value in settings.items())

    bertscore = config["bertscore"]
    return {
        "Data": Path(config["mimic"]).name,
        "Questions": "MIMICSQL, where it has any; else generated" if config["mimicsql"] else "generated",
        "Conventions": config["conventions"],
        "Seed": str(config["seed"]),
        **{
            section.capitalize(): listed(config[section])
            for section in ("datasets", "ask", "search", "engine", "dense")
        },
        **{model: listed(settings) for model, settings in config["models"].items()},
        "BERTScore": f"{bertscore['model']}, layer {bertscore['layer']}, not rescaled" if bertscore["model"] else "off",
        "Versions": ", ".join(f"{package} {version(package)}" for package in _PACKAGES),
    }
