"""Which rows must stay on one side of a split."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def groups_of(features: pd.DataFrame, people: list[pd.Series]) -> np.ndarray:
    """Rows that are equal, or of one patient. If equal rows chain most patients together, only patients count."""
    groups = _joined([pd.util.hash_pandas_object(features, index=False), *people])
    return _joined(people) if people and np.bincount(groups).max() > len(groups) / 2 else groups


def _joined(keys: list[pd.Series]) -> np.ndarray:
    """A number for each row. Rows that share any key, directly or through other rows, get the same."""
    rows = np.arange(len(keys[0]))
    firsts = [pd.Series(rows).groupby(key.to_numpy()).transform("first").fillna(pd.Series(rows)) for key in keys]
    links = (np.tile(rows, len(keys)), np.concatenate(firsts).astype(int))
    return connected_components(coo_array((np.ones(len(links[0])), links), shape=(len(rows), len(rows))))[1]
