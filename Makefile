# Each target sets up the virtual environment that it needs. PYTHON picks the interpreter.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PROGRAMS ?= 100000
PYTHONS ?= python3.11 python3.12 python3.13 python3.14 python3.15
OLDEST_NUMPY = numpy==2.0.2
PYTEST = $(BIN)/python -m pytest -q -n auto --dist worksteal

.PHONY: demo test test-all test-bare lint fuzz bench versions

demo: $(VENV)/.native
	$(BIN)/python examples/demo.py

test test-all: $(VENV)/.dev $(VENV)/.optional
	$(PYTEST)

# With NumPy, gast and astor alone, so give it a VENV of its own. Tests of other libraries skip.
test-bare: $(VENV)/.dev
	$(PYTEST)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

fuzz: $(VENV)/.dev $(VENV)/.native
	$(BIN)/python tests/fuzz/run.py --programs $(PROGRAMS)
	$(BIN)/python tests/fuzz/derivatives.py

bench: $(VENV)/.peers
	$(BIN)/python benchmarks/run.py

versions:
	for python in $(PYTHONS); do \
	  $(MAKE) test PYTHON=$$python VENV=.venv-$$(basename $$python) || exit 1; \
	done
	$(MAKE) test-bare PYTHON=$(firstword $(PYTHONS)) VENV=.venv-oldest PINS=$(OLDEST_NUMPY)

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -e . $(PINS)
	touch $@

# The other stamps are named after the extras that they install.
$(VENV)/.%: $(VENV)/.base
	$(BIN)/python -m pip install -q -e ".[$*]" $(PINS)
	touch $@
