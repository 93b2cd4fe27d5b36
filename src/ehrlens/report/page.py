"""report.html: one file that opens offline and holds no patient data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from ehrlens.files import replacing
from ehrlens.report.leaderboard import SMALL_N, leaderboards
from ehrlens.report.paper import paper_sections


def write_report(
    path: Path | str,
    scores: pd.DataFrame,
    *,
    rows: pd.DataFrame,
    questions: pd.DataFrame,
    shortened: pd.DataFrame,
    settings: Mapping[str, str],
) -> None:
    """Write the scores, then what could mislead: records shortened, and questions and source rows left out."""
    environment = Environment(
        loader=PackageLoader("ehrlens.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["thousands"] = lambda count: f"{int(count):,}"
    environment.filters["tenths"] = lambda value: f"{value:.1f}"
    page = environment.get_template("report.html").render(
        boards=leaderboards(scores),
        sections=paper_sections(scores),
        small_n=SMALL_N,
        rows=_records(rows),
        questions=_records(questions),
        shortened=_records(shortened),
        settings=settings,
    )
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return frame.astype(object).where(frame.notna(), "").to_dict("records")
