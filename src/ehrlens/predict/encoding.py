"""Features as numbers, for the models that read no text. This uses every row's features, and no label."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ehrlens.predict.inputs.table import Table


def normal_scores(values: pd.Series) -> np.ndarray:
    """Ranks mapped onto a normal curve, so that skew and outliers do not matter. A missing value is 0, the mean."""
    scores = ndtri((values.rank() - 0.5) / values.count())
    return ((scores - scores.mean()) / (scores.std(ddof=0) or 1)).fillna(0).to_numpy()


def levels(values: pd.Series) -> list[str]:
    return sorted(values.dropna().unique())


def column_blocks(table: Table) -> list[np.ndarray]:
    """For each column: its normal scores, or a centred indicator of each level."""
    blocks = []
    for name, values in table.features.items():
        if table.is_number(name):
            blocks.append(normal_scores(values)[:, None])
        else:
            indicators = pd.get_dummies(values, dtype=float)[levels(values)][values.notna()]
            blocks.append((indicators - indicators.mean()).reindex(values.index, fill_value=0).to_numpy())
    return blocks


def numbers_and_codes(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """The numeric columns' normal scores, and the others' level numbers, where 0 is missing."""
    numbers, codes = [np.empty((len(table.features), 0))], [np.empty((len(table.features), 0), int)]
    for name, values in table.features.items():
        if table.is_number(name):
            numbers.append(normal_scores(values)[:, None])
        else:
            codes.append(pd.factorize(values, sort=True)[0][:, None] + 1)
    return np.hstack(numbers), np.hstack(codes)
