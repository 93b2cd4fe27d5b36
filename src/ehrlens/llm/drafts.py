"""Guessing the next tokens from earlier text, since answers mostly copy the record.

The model checks a whole draft in one pass, so a draft changes the speed and never the text.
"""

import numpy as np

LONGEST_MATCH = 12


class Drafter:
    def __init__(self, tokens: list[int]) -> None:
        self._tokens = np.array(tokens)

    def append(self, token: int) -> None:
        self._tokens = np.append(self._tokens, token)

    def propose(self, limit: int) -> list[int]:
        """What followed the latest, longest earlier match of the text's ending. A longer match earns a longer draft."""
        tokens = self._tokens
        ends = np.flatnonzero(tokens[:-1] == tokens[-1])
        if not limit or not len(ends):
            return []
        matched = 1
        while matched < LONGEST_MATCH:
            longer = ends[ends >= matched]
            longer = longer[tokens[longer - matched] == tokens[-1 - matched]]
            if not len(longer):
                break
            ends, matched = longer, matched + 1
        # Resizing repeats a match that runs into the end of the text, as a loop would.
        return np.resize(tokens[ends[-1] + 1 :], min(limit, matched)).tolist()
