PYTHON ?= python3
BIN = .venv/bin
OUT = atlas-out

.PHONY: book test test-all lab edition replications

book: .venv/ready
	$(BIN)/courseatlas run campus --out $(OUT)/campus

test: .venv/ready-to-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m pytest -m "not slow"

test-all: test
	$(BIN)/python -m pytest -m slow

lab: .venv/ready
	PATH="$(CURDIR)/$(BIN):$$PATH" jupyter lab notebooks

# Store the campus's outputs and figures in the repository.
edition: book
	rm -f figures/[0-9]*.png
	cp $(OUT)/campus/notebooks/*.ipynb notebooks/
	cp $(OUT)/campus/figures/*.png figures/

# Run the public data sets at `thorough` effort, and store their results and the README's figures.
replications: .venv/ready
	$(BIN)/python -m courseatlas.replications $(OUT)
	cp $(OUT)/nottingham/figures/05_map.png figures/nottingham_map.png
	cp $(OUT)/oulad/figures/08_auc_by_week.png figures/oulad_alerts.png

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/ready-to-test: .venv/ready
	$(BIN)/python -m pip install --quiet -e ".[test,cluster]"
	touch $@
