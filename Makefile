PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PIP = $(BIN)/python -m pip install --quiet --no-warn-conflicts

.PHONY: demo test test-encoders lint bench

demo: $(VENV)/.core
	$(BIN)/rprec eval sample_data/retrieval/qrels.txt sample_data/retrieval/run_a.txt sample_data/retrieval/run_b.txt --db rprec-demo.duckdb
	$(BIN)/rprec compare run_a run_b --db rprec-demo.duckdb
	$(BIN)/rprec sql "select query, value, expected, got from failures where run = 'run_b' order by value, query limit 3" --db rprec-demo.duckdb
	$(BIN)/rprec demo

test: $(VENV)/.test
	$(BIN)/python -m pytest -n auto -m "not encoders"

# A timeout of years, as may be set for a mirror of the model hub, overflows in the hub's HTTP client.
test-encoders: $(VENV)/.encode
	HF_HUB_ETAG_TIMEOUT=3600 $(BIN)/python -m pytest -m encoders

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint sql migrations --processes 0
	$(BIN)/lint-imports

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks

$(VENV)/.core: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(PIP) -e .
	touch $@

# The VQA evaluators are single files in packages whose dependencies run to gigabytes.
$(VENV)/.test $(VENV)/.bench: $(VENV)/.%: $(VENV)/.core
	$(PIP) -e ".[$*]"
	$(PIP) --no-deps lmms-eval==0.7.3 salesforce-lavis==1.0.2
	touch $@

$(VENV)/.lint $(VENV)/.encode: $(VENV)/.%: $(VENV)/.test
	$(PIP) -e ".[$*]"
	touch $@
