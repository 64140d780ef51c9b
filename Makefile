# Each target sets up the virtual environment that it needs. PYTHON picks the interpreter.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PROGRAMS ?= 100000
PYTHONS ?= python3.11 python3.12 python3.13 python3.14 python3.15
OLDEST_NUMPY = numpy==2.0.2

.PHONY: demo test test-all lint fuzz bench versions

demo: $(VENV)/.base
	$(BIN)/python examples/demo.py

# Tests of pandas, Polars, xarray, Dask, SciPy and the native engine skip unless those are installed.
test: $(VENV)/.dev
	$(BIN)/python -m pytest -q

test-all: $(VENV)/.optional test

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

fuzz: $(VENV)/.dev $(VENV)/.native
	$(BIN)/python tests/fuzz/run.py --programs $(PROGRAMS)

bench: $(VENV)/.peers
	$(BIN)/python benchmarks/run.py

versions:
	for python in $(PYTHONS); do \
	  $(MAKE) test PYTHON=$$python VENV=.venv-$$(basename $$python) || exit 1; \
	done
	$(MAKE) test PYTHON=$(firstword $(PYTHONS)) VENV=.venv-oldest PINS=$(OLDEST_NUMPY)

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -e . $(PINS)
	touch $@

# The other stamps are named after the extras that they install.
$(VENV)/.%: $(VENV)/.base
	$(BIN)/python -m pip install -q -e ".[$*]" $(PINS)
	touch $@
