# Every target sets up what it needs, in a virtual environment of its own.
PYTHON ?= python3
VENV ?= .venv
LOWEST ?= .venv-lowest
BIN := $(VENV)/bin
export PATH := $(abspath $(BIN)):$(PATH)
NATIVE := setup.py $(shell find src_pyx -type f)
STUBS := $(subst /,.,$(basename $(shell find stringkernel -name '_[a-z]*.pyi')))

.PHONY: demo test lint bench wheel sanitize one-lane lowest clean

demo: $(VENV)/built
	$(BIN)/stringkernel demo

test: $(VENV)/with-dev
	$(BIN)/python -m pytest -q $(ARGS)

lint: $(VENV)/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $(filter %.pyx %.pxd %.pxi,$(NATIVE))
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml $(STUBS)

# DATA names a folder of corpora (docs/benchmarks.md); without it the texts are generated.
bench: $(VENV)/with-bench
	STRINGKERNEL_DATA=$(DATA) $(BIN)/python -m pytest -q bench --benchmark-columns=min,median $(ARGS)

# Builds the source distribution, and the wheel from that.
wheel: $(VENV)/with-dev
	$(BIN)/python -m build

# The tests against another build, made in a copy of the tree so that this one stays as it is.
define test_copy
	rm -rf build/$@ && mkdir -p build/$@
	tar -c --exclude='*.so' --exclude=__pycache__ stringkernel src_pyx tests setup.py \
		pyproject.toml Makefile README.md LICENSE docs | tar -x -C build/$@
	cd build/$@ && $(1) $(abspath $(BIN))/python setup.py -q build_ext --inplace
	cd build/$@ && PYTHONPATH=$$PWD $(2) $(abspath $(BIN))/python -m pytest -q $(3) $(ARGS)
endef

SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-wrapv
RUNTIMES = $(shell gcc -print-file-name=libasan.so) $(shell gcc -print-file-name=libstdc++.so)

sanitize: $(VENV)/with-dev
	$(call test_copy,CC=gcc CFLAGS="$(SANITIZE)" STRINGKERNEL_CHECKED=1,\
		LD_PRELOAD="$(RUNTIMES)" PYTHONMALLOC=malloc \
		ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1,\
		--capture=sys -W error::pytest.PytestUnraisableExceptionWarning)

# The baseline without vector types, as MSVC compiles it.
one-lane: $(VENV)/with-dev
	$(call test_copy,STRINGKERNEL_ONE_LANE=1,,tests/kernels/subsequence tests/kernels/hamming \
		tests/solver/test_solver.py tests/solver/test_linear.py)

# The lowest declared version of every direct dependency, and of every extra that the tests use.
lowest: BIN := $(LOWEST)/bin
lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --resolution lowest-direct \
		--requirements pyproject.toml $(addprefix --extra ,io parquet plot dask test dev bench)
	$(call test_copy)

clean:
	rm -rf build dist $(VENV) $(LOWEST) *.egg-info
	find stringkernel -name '*.so' -delete

# The package is always installed by its path: by name, pip could fetch another one from an index.
define install
	@echo "Installing dependencies and compiling the native code. This takes a minute or more."
	test -d $(VENV) || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable "$(1)"
	touch $(sort $@ $(VENV)/built)
endef

$(VENV)/built: pyproject.toml $(NATIVE)
	$(call install,.)

$(VENV)/with-%: EXTRAS = io,plot,dask,test,$*
$(VENV)/with-%: pyproject.toml $(NATIVE)
	$(call install,.[$(EXTRAS)])
