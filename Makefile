PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint settings lock

setup:
	@$(PYTHON) scripts/set_up.py

demo: setup
	@$(BIN)/drivesal demo --overwrite

test: lint
	. .venv/ros/env.sh && $(BIN)/python -m pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites config/perception.yaml and docs/settings.md from drivesal_ros/settings.
settings:
	$(BIN)/python scripts/write_settings.py

# Pins what .venv holds now, and the nearest versions that other Pythons can have. Needs uv.
lock:
	uv pip freeze --python $(BIN)/python --exclude-editable > .venv/lock.txt
	uv pip compile --quiet --universal --python-version 3.10 --no-annotate --no-header \
		--all-extras pyproject.toml requirements/ros.txt --output-file .venv/lock.txt
	cp .venv/lock.txt requirements/lock.txt
