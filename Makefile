PYTHON ?= python3
BIN := .venv/bin
# Compiled modules are kept: without them each worker and each subprocess starts seconds later.
PYTEST := env -u PYTHONDONTWRITEBYTECODE $(BIN)/pytest -q -n auto --dist worksteal

.PHONY: demo test test-slow lint

demo: .venv/.installed
	$(BIN)/blindtrial demo

test: .venv/.installed-dev
	@.ci/install --if-possible bubblewrap || echo "No bubblewrap: the seal's tests are skipped."
	$(PYTEST) $(ON_SQLITE) -m 'not slow and not postgres_only'

# Storms, Chromium and the command's own processes, and then the part of the suite that runs on PostgreSQL.
test-slow: .venv/.installed-dev
	$(PYTEST) $(ON_SQLITE) -m 'slow and not postgres_only'
	.ci/with-postgres $(PYTEST) -m 'postgres or postgres_only'

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@
