# Short names for CMake and the scripts in tools/. Each target first lists and installs the
# packages that it lacks; with NO_INSTALL=1 it lists them and stops.

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
MODEL ?= HuggingFaceTB/SmolLM2-135M-Instruct
VENV := .tools/venv/bin
export NO_INSTALL
MAKEFLAGS += --no-print-directory

# $(call compile,FOLDER,CMAKE OPTIONS)
define compile
	cmake -S . -B $(1) --log-level=WARNING $(2)
	cmake --build $(1) --parallel $(JOBS)
endef

.PHONY: install package abi abi-record python-package bench-python
.PHONY: all run test lint format bench bench-blas bench-quantized bench-integers fuzz clean
.PHONY: model test-models bench-llm bench-serve bench-prepared performance bench-programs test-blas
.PHONY: test-gpu bench-gpu test-ports bench-ports
.NOTPARALLEL:

all:
	@tools/setup.sh build
	$(call compile,$(BUILD))

run: all
	$(BUILD)/fulmen bench

install: all
	cmake --install $(BUILD) --prefix $(abspath $(PREFIX))

package: all
	@tools/setup.sh package
	cd $(BUILD) && cpack

abi:
	@tools/setup.sh abi
	tools/abi.sh check

abi-record:
	@tools/setup.sh abi
	tools/abi.sh record

# A folder of its own keeps -Werror out of the plain build.
test:
	@tools/setup.sh build test python extension package_test blas cuda wgpu llama_oracle llama_samples browser actionlint
	$(call compile,$(BUILD)/test,-DFULMEN_BUILD_TESTS=ON -DFULMEN_WERROR=ON)
	cd $(BUILD)/test && ctest --parallel $(JOBS) --output-on-failure --no-tests=error
	FULMEN_TEST_BUILD=$(abspath $(BUILD)/test) $(VENV)/python -m pytest -q -n $(JOBS) --dist loadfile

lint:
	@tools/setup.sh build test python extension lint cross cuda wgpu llama_oracle ports_headers
	tools/lint.sh $(BUILD)/lint

format:
	@tools/setup.sh python lint
	tools/lint.sh --format

bench: all
	@tools/setup.sh python rivals
	FULMEN_TEST_BUILD=$(abspath $(BUILD)) $(VENV)/python bench/compare.py

bench-blas: all
	@tools/setup.sh python rivals
	$(VENV)/python bench/blas.py --build $(BUILD)

bench-programs: python-package
	@tools/setup.sh programs
	$(VENV)/python bench/programs.py --package $(BUILD)/test/python

# Others' long suites, on Fulmen's BLAS.
test-blas: python-package
	@tools/setup.sh blas_suites programs
	cmake --build $(BUILD)/test --parallel $(JOBS) --target fulmen_blas fulmen_system_blas
	FULMEN_TEST_BUILD=$(abspath $(BUILD)/test) $(VENV)/python -m pytest -v -rP tests/blas/suites.py

bench-quantized: all
	@tools/setup.sh python llama
	$(VENV)/python bench/quantized.py --build $(BUILD)

bench-integers: all
	@tools/setup.sh python rivals
	$(VENV)/python bench/integers.py --build $(BUILD)

bench-prepared: all
	@tools/setup.sh python libxsmm
	FULMEN_TEST_BUILD=$(abspath $(BUILD)) $(VENV)/python bench/prepared.py

# The tests' build lays the package out, so that nothing has to be installed.
python-package:
	@tools/setup.sh build test python extension
	cmake -S . -B $(BUILD)/test --log-level=WARNING -DFULMEN_BUILD_TESTS=ON -DFULMEN_WERROR=ON
	cmake --build $(BUILD)/test --parallel $(JOBS) --target fulmen_python

bench-python: python-package
	PYTHONPATH=$(BUILD)/test/python $(VENV)/python bench/numpy_matmul.py

performance: all python-package
	@tools/setup.sh python rivals libxsmm llama models programs
	FULMEN_TEST_BUILD=$(abspath $(BUILD)) PYTHONPATH=$(abspath $(BUILD))/test/python \
		$(VENV)/python bench/report.py

# The link is where earlier releases put the file.
model: all
	@mkdir -p .tools/models
	@link=.tools/models/$$(basename '$(MODEL)' | tr '[:upper:]' '[:lower:]')-q8_0.gguf; \
	[ -e "$$link" ] || { file=$$($(BUILD)/fulmen pull '$(MODEL):q8_0') && ln -sf "$$file" "$$link"; } && echo "$$link"

test-models: all
	@tools/setup.sh python llama smollm2
	$(VENV)/python bench/llm.py --build $(BUILD) --parts quality

bench-llm: all
	@tools/setup.sh python llama models
	$(VENV)/python bench/llm.py --build $(BUILD)

bench-serve: all
	@tools/setup.sh python llama models
	$(VENV)/python bench/serve.py --build $(BUILD)

# PORTS may name some of posix, windows, wasi and macos.
test-ports:
	@tools/setup.sh build test extension ports
	JOBS=$(JOBS) tools/ports/test.sh $(BUILD)/ports $(PORTS)

bench-ports:
	@tools/setup.sh build test ports
	cmake -S . -B $(BUILD)/test --log-level=WARNING -DFULMEN_BUILD_TESTS=ON -DFULMEN_WERROR=ON
	cmake --build $(BUILD)/test --parallel $(JOBS) --target ports_worker
	JOBS=$(JOBS) ONLY_TARGET=ports_worker tools/ports/test.sh $(BUILD)/ports windows wasi
	$(VENV)/python bench/ports.py --build $(BUILD)

# These two install nothing, and leave one report, $(BUILD)/gpu/report.txt.
test-gpu:
	@JOBS=$(JOBS) tools/gpu.sh $(BUILD)/gpu test

bench-gpu:
	@JOBS=$(JOBS) tools/gpu.sh $(BUILD)/gpu bench

fuzz:
	@tools/setup.sh build test python ci
	tools/fuzz.sh $(BUILD)/fuzz

clean:
	rm -rf $(BUILD)
