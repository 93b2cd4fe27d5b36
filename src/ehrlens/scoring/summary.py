"""Means over questions, with bootstrap intervals."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

RESAMPLES = 10_000
RESAMPLES_AT_ONCE = 250


def summarise(per_item: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """A row (metric, value, low, high, n) for each metric: the plain mean and its 95% percentile interval."""
    rows = []
    for metric, items in per_item.groupby("metric", sort=False):
        values = np.sort(items["value"].to_numpy(float))  # so that the order of the items changes nothing
        if np.isnan(values).any():
            raise ValueError(f"A {metric} score is not a number.")
        rows.append((metric, values.mean(), *_interval(values, seed), len(values)))
    summary = pd.DataFrame(rows, columns=["metric", "value", "low", "high", "n"])
    return summary.astype({"metric": str, "value": float, "low": float, "high": float, "n": int})


def summarise_experiments(settings: list[dict[str, Any]], per_item: Iterable[pd.DataFrame], seed: int) -> pd.DataFrame:
    """scores.parquet: each experiment's settings beside the summary of its per-item scores."""
    frames = [summarise(items, seed).assign(**own) for own, items in zip(settings, per_item, strict=True)]
    scores = pd.concat(frames, ignore_index=True)[[*settings[0], "metric", "value", "low", "high", "n"]]
    return scores.astype(dict.fromkeys(["model", "features", "layout", "instruction"], "str"))


def _interval(values: np.ndarray, seed: int) -> np.ndarray:
    random = np.random.default_rng(seed)
    shape = (RESAMPLES_AT_ONCE, len(values))
    means = [random.choice(values, shape).mean(axis=1) for _ in range(RESAMPLES // RESAMPLES_AT_ONCE)]
    return np.percentile(means, [2.5, 97.5])
