"""Read a file of questions: an id, a tab and a question on each line."""

import csv
import re
from pathlib import Path

from ehrlens.errors import InputError

MOST_BYTES = 50_000_000
_HEADER = re.compile(r'[\s"]*(?:\w*[ _]?id)[\s"]*([\t,;|])[\s"]*(?:question|query|text)s?[\s",;|]*', re.IGNORECASE)
_NUMBERED = re.compile(r'\s*"?[\w.-]*\d[\w.-]*"?\s*([,;|])')


def _cells(line: str, separator: str) -> tuple[str, str]:
    """A spreadsheet quotes a cell that holds the separator or a quote, and pads short rows."""
    name, _, question = (cell.strip() for cell in line.strip().strip(separator).partition(separator))
    quoted = re.compile(r'"(?:[^"]|"")*"')
    name, question = (
        next(csv.reader([cell]))[0].strip() if quoted.fullmatch(cell) else cell for cell in (name, question)
    )
    return name, question


def read_questions(path: Path) -> list[tuple[str, str]]:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is larger than {MOST_BYTES // 10**6} MB. Split it.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    lines = [(number, line) for number, line in enumerate(text.split("\n"), start=1) if line.strip(' \t,;|"')]
    # A header names the separator, and whatever stands above it is a title.
    header = next(
        ((at, found[1]) for at, (_, line) in enumerate(lines[:20]) if (found := _HEADER.fullmatch(line))), None
    )
    if header:
        lines, separator = lines[header[0] + 1 :], header[1]
    else:
        others = {found[1] if (found := _NUMBERED.match(line)) else "\t" for _, line in lines}
        separator = others.pop() if len(others) == 1 and "\t" not in text else "\t"
    if not lines:
        raise InputError(f"{path} holds no questions.")
    questions = []
    for number, line in lines:
        name, question = _cells(line, separator)
        if not question or "\t" in question:
            raise InputError(f"{path}, line {number}: expected an id, a tab and a question, and no more.")
        questions.append((name, question))
    return questions
