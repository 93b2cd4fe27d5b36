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


def training_counts(path: Path | str) -> pd.DataFrame:
    """How many of MIMICSQL's questions were learned from, and how many were held out."""
    scored = pd.read_parquet(path)["scored"]
    rows = [("kept", "", (~scored).sum()), ("left out", "same wording or SQL as a dev or test question", scored.sum())]
    return pd.DataFrame(rows, columns=["outcome", "reason", "questions"]).assign(task="training on MIMICSQL")


def settings_used(config: dict[str, Any]) -> dict[str, str]:
    def listed(settings: dict[str, Any]) -> str:
        return ", ".join(f"{key}: {value}" for key, value in settings.items())

    bertscore = config["bertscore"]
    return {
        "Data": Path(config["mimic"]).name,
        "Questions": "the released benchmark"
        if config["released"]
        else "MIMICSQL"
        if config["mimicsql"]
        else "generated",
        "Conventions": config["conventions"],
        "Seed": str(config["seed"]),
        **{
            section.capitalize(): listed(config[section])
            for section in ("datasets", "ask", "search", "engine", "dense", "tuning")
        },
        **{model: listed(settings) for model, settings in config["models"].items()},
        **{f"Tuning of {method}": listed(settings) for method, settings in config["tuning_by_method"].items()},
        "BERTScore": f"{bertscore['model']}, layer {bertscore['layer']}, not rescaled" if bertscore["model"] else "off",
        "Versions": ", ".join(f"{package} {version(package)}" for package in _PACKAGES),
    }
