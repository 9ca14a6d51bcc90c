VERSION := $(shell cat .python-version)
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
BIN := .venv/bin
INSTALL := -m pip install --quiet --constraint constraints.txt --editable
SEED_OFFSET ?= 0

.PHONY: demo install test lint bench calibrate

demo: install
	$(BIN)/pcabga example demo >/dev/null
	$(BIN)/pcabga run demo/srbct_train.gct --groups demo/srbct_train.cls \
		--test demo/srbct_test.gct --test-groups demo/srbct_test.cls -o demo/srbct.nc --report demo/report.html
	@echo; echo "Open demo/report.html for the figures."

install: .venv/has-pcabga

# rpy2 needs R 4.5, which conda-forge has. That R loads only into conda-forge's Python, which shares its C++ library,
# so the tests run there. `make test CONDA=` runs them in .venv.
ifneq ($(CONDA),)
test: .r-env/has-test
	.r-env/bin/python -m pytest --numprocesses auto $(TESTS)
else
test: .venv/has-test
	$(BIN)/python -m pytest --numprocesses auto $(TESTS)
endif

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-test .r-env/has-r
	$(BIN)/python -m compileall -q pcabga adapters r_compat  # as installing a wheel does
	RSCRIPT=.r-env/bin/Rscript $(BIN)/python -m benchmarks $(PARTS)

calibrate: install
	$(BIN)/python -m calibration --seed-offset $(SEED_OFFSET) $(PARTS)

# A .venv that is broken, or of another Python, is made again.
ifneq ($(shell $(BIN)/python -c 'import pip, sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null),$(VERSION))
.PHONY: .venv/pyvenv.cfg
endif
.venv/pyvenv.cfg:
	@python=$$(scripts/find-python.sh) && echo "Making .venv with $$python" && "$$python" -m venv --clear .venv

.venv/has-pcabga: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(BIN)/python $(INSTALL) .
	@touch $@

.venv/has-%: .venv/has-pcabga
	$(BIN)/python $(INSTALL) '.[$*]'
	@touch $@

.r-env/has-r: .python-version Makefile
	$(if $(CONDA),,$(error Found neither micromamba nor conda, to install R with))
	rm -rf .r-env
	"$(CONDA)" create --yes --quiet --prefix "$(CURDIR)/.r-env" --override-channels --channel conda-forge \
		python=$(VERSION) pip 'r-base>=4.5' r-ade4 r-glmnet r-ncdf4 r-pamr r-survival r-vegan
	@touch $@

# In its ABI mode rpy2 needs neither a compiler nor an R to be built against.
.r-env/has-test: .r-env/has-r pyproject.toml constraints.txt
	RPY2_CFFI_MODE=ABI .r-env/bin/python $(INSTALL) '.[test,r]'
	@touch $@
