PYTHON ?= python3
BIN = .venv/bin
DATA ?= $(or $(ISID_REAL_DATA),../shared/data)
# The benchmarks' peers are kept apart from isid's own packages.
export ISID_PEERS ?= .venv/peers/bin/python
# implicit has no build for Python 3.15. Without python3.14, the comparison with it is skipped.
export ISID_ALS_PEER ?= .venv/implicit/bin/python

.PHONY: demo test lint bench quality bertopic screenshots

demo: .venv/with-base
	@$(BIN)/isid model download || echo "Continuing without the embedding model."
	$(BIN)/isid demo

# 256 open files is the default limit of macOS.
test: .venv/with-dev
	@ISID_MODEL= $(BIN)/isid model download || echo "The tests that need the embedding model will be skipped."
	ulimit -n 256 && $(BIN)/pytest -q -n auto

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/with-dev $(ISID_PEERS)
	$(BIN)/python -m benchmarks $(ARGS)

quality: .venv/with-dev $(ISID_PEERS) $(ISID_ALS_PEER)
	$(BIN)/python -m benchmarks.quality $(DATA) $(ARGS)

# It brings PyTorch, which takes several gigabytes.
bertopic: $(ISID_PEERS)
	$(ISID_PEERS) -m pip install --disable-pip-version-check -q bertopic

screenshots: .venv/with-dev
	$(BIN)/python -m docs.make_screenshots

.venv/peers/bin/python:
	$(PYTHON) -m venv .venv/peers
	$@ -m pip install --disable-pip-version-check -q scikit-learn

.venv/implicit/bin/python:
	python3.14 -m venv .venv/implicit && $@ -m pip install --disable-pip-version-check -q 'implicit>=0.7.3' \
		|| rm -rf .venv/implicit

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/with-base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check -q -e .
	@$(BIN)/python -m compileall -q isid_tui
	@touch $@

.venv/with-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check -q -e '.[dev]'
	@$(BIN)/python -m compileall -q isid_tui
	@touch $@ .venv/with-base
