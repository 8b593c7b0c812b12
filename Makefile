# Settings of `make reproduce`; see docs/reproducing.md.
ONLY =
SEED = 0
SCALE = 1
SCHEDULER =

# The mutants for `make mutants`, and the tables for `make bench`. By default, all of them.
MUTANT =
BENCH =

# The interpreter that builds the environment, and the folder that holds it.
PYTHON = python3
VENV = .venv

# For `make portable`: a kernel of OpenBLAS that rounds differently from those of recent
# processors, since it has no fused multiply-add.
KERNEL = Sandybridge

# Inside the conda environment of environment.yml, use that, unless a folder was asked for.
IN_CONDA = $(wildcard $(CONDA_PREFIX)/lib/python3*/site-packages/momlib-*.dist-info)
ifneq ($(and $(IN_CONDA),$(filter file,$(origin VENV))),)
BIN = "$(CONDA_PREFIX)"/bin
else
BIN = $(VENV)/bin
ENVIRONMENT = $(VENV)/installed
endif

# Runs a module, so that its workers and kernels end when make does.
RUN = exec $(BIN)/python -m compendium.supervise $(BIN)/python -m

export PYTHONPATH := $(CURDIR)/src$(if $(PYTHONPATH),:$(PYTHONPATH))
export JUPYTER_PREFER_ENV_PATH = 1
unexport JUPYTER_PATH PYTHONOPTIMIZE

.PHONY: reproduce test portable lint unit notebooks mutants bench dist book wheel lab lock newest

reproduce: $(ENVIRONMENT)
	$(RUN) compendium.reproduce $(ONLY) --seed $(SEED) --scale $(SCALE) --scheduler "$(SCHEDULER)"

test: lint unit notebooks

portable:
	$(MAKE) test OPENBLAS_CORETYPE=$(KERNEL)

lint: $(ENVIRONMENT)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

unit: $(ENVIRONMENT)
	$(RUN) pytest -q -n auto

notebooks: export LOKY_MAX_CPU_COUNT = 1
notebooks: $(ENVIRONMENT)
	rm -rf build/check
	$(RUN) pytest -q -n auto --dist loadfile --nbval --nbval-current-env notebooks/*.ipynb
	$(BIN)/python -m compendium.verify build/check

mutants: $(ENVIRONMENT)
	$(RUN) compendium.mutate $(MUTANT)

bench: $(ENVIRONMENT)
	$(RUN) benchmarks $(BENCH)

# The source archive and the wheel, which the book offers for download.
dist: $(ENVIRONMENT)
	rm -rf dist
	$(BIN)/python -m build --no-isolation

book: dist
	rm -rf build/book docs/api
	$(BIN)/sphinx-build -q -W --keep-going -E -c docs -d build/doctrees . build/book
	@echo "Open build/book/index.html"

# Run the README's example from a fresh install of the wheel.
wheel: dist
	$(BIN)/python -m compendium.check_install dist/*.whl

lab: $(ENVIRONMENT)
	$(BIN)/jupyter lab notebooks

# After a change to the dependencies. It uses the environment as it is, with the old pins.
lock:
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.15 \
		--no-header --no-annotate -o requirements.txt

# The unit tests on the newest numpy, which users of the library get, but the notebooks' numba lacks.
newest: $(ENVIRONMENT)
	$(BIN)/uv venv --clear --python $(BIN)/python build/newest
	grep -v ^numpy requirements.txt > build/newest/pins.txt
	$(BIN)/uv pip install --python build/newest -c build/newest/pins.txt -e ".[test]" pytest-xdist
	build/newest/bin/pytest -q -n auto

$(VENV)/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "momlib needs Python 3.15 or later: run make PYTHON=python3.15")'
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -r requirements.txt
	$(VENV)/bin/pip install --quiet --no-deps --no-build-isolation -e .
	touch $@
