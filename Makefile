PYTHON ?= python3
VENV := .venv/bin
INSTALLED := .venv/installed

.PHONY: install docs demo test lint bench

install: $(INSTALLED)

$(INSTALLED): setup.cfg pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "mmtk needs Python 3.11 or later: make PYTHON=...")'
	test -x $(VENV)/pip || $(PYTHON) -m venv .venv
	$(VENV)/pip install --quiet --disable-pip-version-check --config-settings editable_mode=compat -e '.[dev]'
	$(VENV)/python -m compileall -q mmtk
	touch $@

demo: install
	bin/mmtk demo

docs: install
	$(VENV)/python docs/make_reference.py

lint: install
	$(VENV)/ruff check .
	$(VENV)/ruff format --check .
	$(VENV)/mypy mmtk
	$(VENV)/lint-imports
	$(VENV)/shellcheck -x bin/mmtk .ci/run lib/*.sh recipes/*/*.sh

test: lint
	$(VENV)/pytest -n auto --maxprocesses 8

bench: install
	$(VENV)/python tests/bench/run.py $(CASES)
