# `make run` and `make test` do all the set-up that a fresh clone needs: Python 3.11 or later, and a C++ compiler.

PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test lint format binary lock docs clean

run: $(READY)
	@$(BIN)/brain start

test: $(READY)
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# For a GPU: make binary CMAKE_ARGS=-DGGML_CUDA=on
binary: $(READY)
	$(BIN)/python packaging/build.py

docs: $(READY)
	$(BIN)/python docs/write_reference.py

# Pins what is installed now. To upgrade, install the new versions into .venv first.
lock:
	$(BIN)/pip list --format freeze --exclude brain-appliance --exclude pip > requirements.lock

clean:
	rm -rf .venv build dist

$(READY): pyproject.toml requirements.lock
	@test -n "$(PYTHON)" || { echo "Brain needs Python 3.11 or later; install it, or set PYTHON." >&2; exit 1; }
	@echo "[1/4] Creating .venv"
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "[2/4] Installing the libraries"
	@grep -iv '^llama.cpp.python==' requirements.lock > .venv/prebuilt.lock
	@$(BIN)/pip install --no-deps -r .venv/prebuilt.lock
	@echo "[3/4] Installing llama.cpp"
	@$(BIN)/python packaging/llama_build.py
	@echo "[4/4] Installing Brain"
	@$(BIN)/pip install --quiet --no-deps --editable .
	@touch $@
