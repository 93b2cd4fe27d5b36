"""Check the workflow's settings against their schema."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match

from ehrlens.errors import InputError

_CONSTANTS = {"null": None, "none": None, "true": True, "false": False}


def validate(config: dict[str, Any], schema_file: Path) -> None:
    """Refuse unknown keys and wrong values. `--config` hands over nested values as text, so those are read first."""
    validator = Draft202012Validator(yaml.safe_load(schema_file.read_text(encoding="utf-8")))
    for parent, key in list(_texts(config)):
        if parent[key].lower() in _CONSTANTS:
            parent[key] = _CONSTANTS[parent[key].lower()]
    for error in list(validator.iter_errors(config)):
        if error.validator == "type" and error.path and str(error.instance).isdecimal():
            *outer, key = error.path
            parent = reduce(getitem, outer, config)
            parent[key] = int(error.instance) if isinstance(error.instance, str) else str(error.instance)
    if fault := best_match(validator.iter_errors(config)):
        raise InputError(_explain(fault))


def _texts(node: Any) -> Iterator[tuple[Any, Any]]:
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, child in children:
        yield from [(node, key)] if isinstance(child, str) else _texts(child)


def _explain(error: ValidationError) -> str:
    path = [str(part) for part in error.absolute_path]
    if error.validator != "additionalProperties":
        return f"The setting {'.'.join(path)} is wrong: {error.message}."
    known = list(error.schema["properties"])
    unknown = next(str(key) for key in error.instance if key not in known)
    close = get_close_matches(unknown.lower(), known, n=1)
    advice = f"Did you mean {close[0]}?" if close else f"The settings there are {', '.join(known)}."
    return f"There is no setting {'.'.join([*path, unknown])}. {advice}"
