"""Models on the Hugging Face hub: fetching them ahead of time, their revisions, and why one would not load."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ehrlens.errors import InputError
from ehrlens.files import write_text

Models = set[tuple[str, str]]  # names and revisions
OFFLINE_BY_US = "yes"  # The hub reads it as 1. It tells `fetch` that the workflow went offline, and not the user.
_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]


def fetch(models: Models) -> dict[str, str]:
    """Download each model's config, tokenizer and one form of its weights. Returns their commits."""
    if os.environ.get("HF_HUB_OFFLINE") == OFFLINE_BY_US:
        del os.environ["HF_HUB_OFFLINE"]
    from huggingface_hub import snapshot_download

    for name, revision in sorted(models):
        for weights in ("model*.safetensors", "pytorch_model*.bin"):
            with hub_errors(name):
                patterns = {"allow_patterns": [*_SMALL_FILES, weights], "ignore_patterns": ["*/*"]}
                folder = snapshot_download(name, revision=revision, **patterns)  # type: ignore[call-overload]
            if any(Path(folder).glob(weights)):
                break
    return cached_commits(models)


def cached_commits(models: Models) -> dict[str, str]:
    """The commit that this machine's hub cache has for each `name@revision`, without asking the network."""
    from huggingface_hub import try_to_load_from_cache

    commits = {}
    for name, revision in sorted(models):
        try:
            found = try_to_load_from_cache(name, "config.json", revision=revision)
        except ValueError:  # not a hub name, as loading it will explain
            continue
        if isinstance(found, str):
            commits[f"{name}@{revision}"] = Path(found).parent.name
    return commits


def moved_since_first_seen(commits: Mapping[str, str], record: Path) -> dict[str, str]:
    """Those of `commits` that differ from the first one recorded. A model's first download is no change."""
    seen = json.loads(record.read_bytes()) if record.is_file() else {}
    if commits.keys() - seen.keys():
        write_text(json.dumps({**commits, **seen}), record)
    return {model: commit for model, commit in commits.items() if seen.get(model, commit) != commit}


@contextmanager
def hub_errors(name: str | Path) -> Iterator[None]:
    """Turn a failure to fetch or read the model `name` into one InputError."""
    from safetensors import SafetensorError

    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"Cannot load the model {str(name)!r}: {_reason(name, error)}") from error


def _reason(name: str | Path, error: BaseException) -> str:
    from huggingface_hub import errors

    reasons = {
        errors.GatedRepoError: "it is gated. Accept its licence on huggingface.co, then run `hf auth login`.",
        errors.RevisionNotFoundError: "it has no such revision.",
        errors.RepositoryNotFoundError: "no folder or public model has that name. Check the spelling.",
        errors.HFValidationError: "no folder has that name, and it is not a valid hub name.",
        errors.LocalEntryNotFoundError: "it is not downloaded, and the hub cannot be reached. Check the name and the "
        "network, run `ehrlens run download` where there is one, or give a folder.",
    }
    cause: BaseException | None = error
    while cause is not None and not Path(name).is_dir():
        for kind, reason in reasons.items():
            if isinstance(cause, kind):
                return reason
        cause = cause.__cause__ or cause.__context__
    if "trust_remote_code" in str(error):
        return "it needs to run its own code, which ehrlens never allows."
    return str(error).strip().partition("\n")[0]
