PYTHON ?= python3
BIN := .venv/bin
BENCH := $(BIN)/python benchmarks
DATA_OPTION := $(if $(DATA),--data $(DATA))

.PHONY: demo test test-thorough test-web test-spark lint docs bench bench-waiting bench-features bench-scale bench-accuracy bench-boosting bench-imputation bench-kinds bench-embeddings bench-decisions bench-serving bench-spark

demo: .venv/with-plot
	@rm -rf build/demo && mkdir -p build/demo
	@PATH="$(CURDIR)/$(BIN):$$PATH" KNNDB_DB=build/demo/knndb.duckdb bash examples/demo.sh build/demo

test: .venv/with-dev
	$(BIN)/pytest -n auto

test-thorough: .venv/with-dev
	$(BIN)/pytest -n auto -m "thorough and not spark"

test-web: .venv/with-dev .venv/with-web
	$(BIN)/pytest -m web

test-spark: .venv/with-dev .venv/with-spark
	$(BIN)/pytest -m spark

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/with-dev
	$(BIN)/python docs/refresh.py

bench: .venv/with-bench
	$(BENCH)/search.py $(DATA_OPTION) $(ONLY)

bench-waiting bench-features bench-scale bench-accuracy bench-boosting bench-imputation bench-kinds bench-embeddings bench-decisions bench-serving: bench-%: .venv/with-bench
	$(BENCH)/$*.py $(DATA_OPTION) $(ONLY)

bench-spark: .venv/with-bench .venv/with-spark
	$(BENCH)/on_spark.py $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
