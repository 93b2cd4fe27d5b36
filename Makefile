PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

# make run ARGS="--config mimic=/data/mimic-iii"
run: .venv/installed
	$(BIN)/snakemake --cores all $(ARGS)

test: .venv/installed
	$(BIN)/pytest $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow

.venv/installed: pyproject.toml envs/cpu.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ehrlens needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint envs/cpu.txt --editable ".[dev]"
	touch $@
