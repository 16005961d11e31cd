PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-slow lint constraints

install: .venv/installed

# The pins were resolved for Python 3.11; on later versions pip chooses within pyproject.toml's bounds.
PINS = $(shell $(PYTHON) -c "import sys; print('-c constraints.txt' * (sys.version_info[:2] == (3, 11)))")

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet $(PINS) --editable ".[dev]"
	$(BIN)/python -m compileall -q src
	touch $@

demo: install
	$(BIN)/lautomata circuit nobel-us --policy shortest --policy dar --policy automata

test: install
	$(BIN)/pytest -q -n auto --dist loadfile

test-slow: install
	$(BIN)/pytest -q -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

constraints: install
	(head -n 1 constraints.txt; $(BIN)/pip freeze --exclude-editable) > constraints.new
	mv constraints.new constraints.txt
