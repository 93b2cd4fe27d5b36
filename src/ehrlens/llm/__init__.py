"""Language models that score and generate, on whole lists of prompts."""

from ehrlens.llm.model import Model, load

__all__ = ["Model", "load"]
