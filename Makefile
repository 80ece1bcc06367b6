# The environment is the prefix .conda/. Pass options on with ARGS, as in: make run ARGS="04 --profile quick"
BIN := .conda/bin
TOOL ?= $(shell command -v micromamba || command -v mamba || command -v conda || echo "$${MAMBA_EXE:-$$CONDA_EXE}")
export PATH := $(CURDIR)/$(BIN):$(PATH)
export PYTHONNOUSERSITE := 1

.PHONY: run env test lab bench

run: env
	$(BIN)/mmsense run $(ARGS)

# Each step keeps a copy of the file that it followed, and is repeated only when that file differs.
env:
	@cmp -s environment.yml .conda/environment.yml || { \
	  test -n "$(TOOL)" || { \
	    echo "mmsense needs conda, mamba or micromamba. Miniforge brings the first two: https://conda-forge.org/download/"; \
	    exit 1; }; \
	  if test -d .conda/conda-meta; then verb=update; else verb=create; fi; \
	  CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$(TOOL)" env $$verb -p "$(CURDIR)/.conda" -f environment.yml \
	    && rm -f .conda/pyproject.toml && cp environment.yml .conda/; }
	@cmp -s pyproject.toml .conda/pyproject.toml || { \
	  $(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable . && cp pyproject.toml .conda/; }

test: env
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest $(ARGS)

lab: env
	$(BIN)/jupyter lab notebooks $(ARGS)

# OpenBLAS picks its own kernel here, for mmsense and its peers alike.
bench: env
	env -u OPENBLAS_CORETYPE $(BIN)/mmsense run 10_speed $(ARGS)
