PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check lock

run: .venv/app-installed
	$(BIN)/cytollp

test: .venv/dev-installed
	$(BIN)/pytest -n 2

check: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins for every platform and Python version that pyproject.toml allows. Needs uv.
lock:
	uv pip compile pyproject.toml --extra anndata --universal --python-version 3.11 --no-header --no-annotate -qo requirements.txt
	uv pip compile pyproject.toml --all-extras -c requirements.txt --universal --python-version 3.11 --no-header --no-annotate -qo requirements-dev.txt

.venv/app-installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "CytoLLP needs Python 3.11 or later: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	$(BIN)/pip install --quiet --no-deps -e .
	touch $@

.venv/dev-installed: requirements-dev.txt .venv/app-installed
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@
