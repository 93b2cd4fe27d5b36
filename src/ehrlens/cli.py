"""The `ehrlens` command."""

import argparse
import os
import sys
from importlib.metadata import version
from pathlib import Path

from ehrlens.jobs import stopping_on_bad_input

_TASKS = {
    "ask": ("answer a question with cells of the tables", "what drugs did patient 10006 get?"),
    "search": ("find the admissions that meet some conditions", "women over 70 on warfarin"),
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ehrlens", description="Ask about patients and find cohorts in MIMIC, on this machine."
    )
    parser.add_argument("--version", action="version", version=f"ehrlens {version('ehrlens')}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("run", help="run the workflow; takes Snakemake's arguments, such as --config mimic=FOLDER")
    for task, (summary, example) in _TASKS.items():
        command = commands.add_parser(task, help=summary, epilog=f'example: ehrlens {task} "{example}"')
        add = command.add_argument
        add("question", nargs="*", help="with none, a prompt opens and the model stays loaded")
        add("--questions", type=Path, metavar="FILE", help="read lines of id, tab, question")
        add("--mimic", help="a folder of raw MIMIC files, synthetic, mimic-iii-demo or mimic-iv-demo (default: what "
            "the results folder was built from, or else synthetic)")  # fmt: skip
        add(
            "--mimicsql",
            help="a folder of MIMICSQL's files, or download: gives names, and more for the planner to learn from",
        )
        add("--results", metavar="FOLDER", help="where the tables are kept (default: results)")
        add("--conventions", choices=["complete", "mimicsql"], help="mimicsql matches values literally")
        add("--json", action="store_true", help="print one JSON object for each question")
        add("--sql", action="store_true", help="print the query too")
        add("--out", type=Path, metavar="FILE", help="write every row to a .csv or .parquet file")
        add("--show", type=int, default=10, metavar="N", help="how many admissions to print (default: 10)")
    return parser


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        from ehrlens.pipeline import command

        os.execv(sys.executable, command(sys.argv[2:]))
    options = _parser().parse_args()
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    from ehrlens.console.session import answer

    try:
        with stopping_on_bad_input():
            answer(options.command, options)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as with `| head`
        os._exit(0)
