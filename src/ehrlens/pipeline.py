"""Run the packaged workflow, from any folder."""

import json
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from ehrlens.errors import InputError
from ehrlens.jobs import ERROR_PREFIX

_PACKAGE = Path(__file__).parent
# A wheel holds the workflow inside the package; a checkout holds it at its root.
HOME = _PACKAGE / "pipeline" if (_PACKAGE / "pipeline").is_dir() else _PACKAGE.parents[1]


def command(arguments: list[str]) -> list[str]:
    """Snakemake on all cores, redoing interrupted jobs. Later arguments override these."""
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", str(HOME / "Snakefile")]
    return [*snakemake, "--cores", "all", "--rerun-incomplete", *arguments]


def _results_folder() -> str:
    local = Path("config.yaml")
    try:
        config = yaml.safe_load(local.read_bytes()) if local.is_file() else None
    except yaml.YAMLError as error:
        raise InputError(f"{local.resolve()} is not valid YAML: {error}") from error
    return str(config.get("results", "results")) if isinstance(config, dict) else "results"


def _run_quietly(arguments: list[str]) -> None:
    """Pass on progress bars alone, and turn a failure into one message."""
    with subprocess.Popen(
        command(arguments), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as job:
        assert job.stdout
        lines, bar = [], ""
        for line in job.stdout:  # text mode also ends a line at a progress bar's carriage return
            if found := re.match(r"(.*?): +\d+%\|", line):
                print("\n" * (bar not in ("", found[1])), line.rstrip(), sep="", end="\r", file=sys.stderr, flush=True)
                bar = found[1]
            elif line.strip():
                lines.append(line)
    print(end="\n" * bool(bar), file=sys.stderr)
    if job.returncode:
        ours = [line.removeprefix(ERROR_PREFIX).strip() for line in lines if line.startswith(ERROR_PREFIX)]
        raise InputError(ours[0] if ours else "The workflow failed:\n" + "".join(lines[-30:]))


def prepare(**settings: str | Path | None) -> dict[str, Any]:
    """Build the tables and the planner where they are missing or stale, and say where they are.

    Without `mimic`, a results folder keeps the data that it was built from.
    """
    config = {key: str(value) for key, value in settings.items() if value is not None}
    results = Path(config.setdefault("results", _results_folder())).expanduser()
    source = results / "tables" / "source.json"
    if "mimic" not in config and source.is_file():
        config = json.loads(source.read_bytes()) | config
    with TemporaryDirectory() as folder:
        Path(folder, "config.json").write_text(json.dumps(config))
        _run_quietly(["questions", "--configfile", str(Path(folder, "config.json"))])
    planner = json.loads((results / "planner" / "location.json").read_bytes())
    return {**json.loads(source.read_bytes()), "tables": results / "tables", "planner": planner}
