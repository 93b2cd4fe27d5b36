"""Ask about patients and find cohorts in MIMIC's tables with local language models."""

from ehrlens.api import ask, connect, search
from ehrlens.errors import Abstention, InputError

__all__ = ["Abstention", "InputError", "ask", "connect", "search"]
