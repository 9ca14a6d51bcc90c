PYTHON ?= $(shell python3 -c 'import sys; assert sys.version_info >= (3, 11); print("python3")' 2>/dev/null || echo python3.11)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test test-newest test-lowest lint bench calibrate

demo: .venv/has-pcabga
	$(BIN)/pcabga example demo >/dev/null
	$(BIN)/pcabga run demo/srbct_train.gct --groups demo/srbct_train.cls \
		--test demo/srbct_test.gct --test-groups demo/srbct_test.cls -o demo/srbct.nc --report demo/report.html
	@echo; echo "Open demo/report.html for the figures."

test: .venv/has-test
	scripts/test.sh

# The whole suite again, on conda-forge's R with the newest Python and libraries.
test-newest:
	scripts/conda-r.sh
	.r-env/bin/python -m pytest --numprocesses auto

# The tests that need neither R nor a browser, on the lowest versions that pyproject.toml declares.
test-lowest:
	$(PYTHON) -m venv .venv-lowest
	.venv-lowest/bin/python scripts/lowest.py >.venv-lowest/constraints.txt
	.venv-lowest/bin/python -m pip install --quiet --constraint .venv-lowest/constraints.txt --editable '.[test]'
	.venv-lowest/bin/python -m pytest --numprocesses auto --ignore tests/r --ignore tests/output/test_report.py

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-test
	scripts/conda-r.sh
	$(BIN)/python -m compileall -q pcabga adapters r_compat  # as installing a wheel does
	RSCRIPT=.r-env/bin/Rscript $(BIN)/python -m benchmarks $(PARTS)

calibrate: .venv/has-test
	$(BIN)/python -m calibration $(PARTS)

.venv/has-pcabga: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

.venv/has-%: .venv/has-pcabga
	$(INSTALL) '.[$*]'
	touch $@
