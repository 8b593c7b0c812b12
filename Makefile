# Settings of `make reproduce`; see docs/reproducing.md.
ONLY =
SEED = 0
SCALE = 1
SCHEDULER =

PYTHON = python3

# Inside the conda environment of environment.yml, use that. Elsewhere, build .venv.
ifneq ($(wildcard $(CONDA_PREFIX)/lib/python3*/site-packages/momlib-*.dist-info),)
BIN = "$(CONDA_PREFIX)"/bin
else
BIN = .venv/bin
ENVIRONMENT = .venv/installed
endif

export PYTHONPATH := $(CURDIR)/src$(if $(PYTHONPATH),:$(PYTHONPATH))
export JUPYTER_PREFER_ENV_PATH = 1

.PHONY: reproduce test lint unit notebooks mutants bench book wheel lab lock oldest

reproduce: $(ENVIRONMENT)
	$(BIN)/python -m compendium.reproduce $(ONLY) --seed $(SEED) --scale $(SCALE) --scheduler "$(SCHEDULER)"

test: lint unit notebooks

lint: $(ENVIRONMENT)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

unit: $(ENVIRONMENT)
	$(BIN)/pytest -q -n auto

# The notebooks write to build/check, so that the stored figures are compared, not replaced.
notebooks: $(ENVIRONMENT)
	rm -rf build/check
	MOMLIB_OUTPUT="$(CURDIR)/build/check" LOKY_MAX_CPU_COUNT=1 \
		$(BIN)/pytest -q -n auto --dist loadfile --nbval --nbval-current-env notebooks/*.ipynb
	$(BIN)/python -m compendium.verify build/check

mutants: $(ENVIRONMENT)
	$(BIN)/python -m compendium.mutate $(ONLY)

bench: $(ENVIRONMENT)
	$(BIN)/python -m benchmarks $(ONLY)

book: $(ENVIRONMENT)
	$(BIN)/sphinx-build -q -W --keep-going -E -c docs -d build/doctrees . build/book
	@echo "Open build/book/index.html"

# Build the sdist and the wheel, and run the README's example from a fresh install of the wheel.
wheel: $(ENVIRONMENT)
	rm -rf dist
	$(BIN)/python -m build --no-isolation
	$(BIN)/python -m compendium.check_install dist/*.whl

lab: $(ENVIRONMENT)
	$(BIN)/jupyter lab notebooks

# After a change to the dependencies. It needs uv.
lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate -o requirements.txt

# The unit tests on the lower bounds of the library's dependencies. It needs uv.
# The oldest matplotlib calls what newer versions of pyparsing deprecate.
oldest:
	uv venv --clear --python 3.11 build/oldest
	uv pip compile pyproject.toml --python-version 3.11 --resolution lowest-direct -q -o build/oldest/pins.txt
	sed -i.bak /^pyparsing/d build/oldest/pins.txt
	uv pip install --python build/oldest -c build/oldest/pins.txt -e ".[test]" "pyparsing<3.3"
	build/oldest/bin/pytest -q

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "momlib needs Python 3.11 or later: run make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet -r requirements.txt
	.venv/bin/pip install --quiet --no-deps --no-build-isolation -e .
	touch $@
