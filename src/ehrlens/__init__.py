"""Ask about patients and find cohorts in MIMIC's tables with local language models."""

import os

from ehrlens.api import ask, connect, search
from ehrlens.errors import Abstention, InputError

# PyTorch then asks Linux for huge pages, which speeds models up on a CPU. It reads this at its first tensor.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

__all__ = ["Abstention", "InputError", "ask", "connect", "search"]
