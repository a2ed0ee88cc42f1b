PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/.installed
	@$(BIN)/ccost demo

test: lint
	$(BIN)/pytest -q -n auto

# mypy and import-linter read the package as the wheel lays it out.
lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@tree=$$(mktemp -d) && trap 'rm -rf "$$tree"' EXIT && cp -Rp ccost pyproject.toml "$$tree" && \
	cp -Rp cli sql pricing sample_data "$$tree/ccost" && cd "$$tree" && \
	"$(CURDIR)/$(BIN)/mypy" --cache-dir "$(CURDIR)/.mypy_cache" ccost && "$(CURDIR)/$(BIN)/lint-imports" --no-logo

bench: .venv/.installed-dev
	$(BIN)/python benchmarks/speed.py

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@
