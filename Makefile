PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
CPU_TORCH = $(shell grep '^torch==' requirements.txt)+cpu

.PHONY: run test lint bench install

run: $(INSTALLED)
	$(BIN)/clinsts demo --if-empty
	$(BIN)/clinsts app $(ARGS)

# Two test processes with a thread each: thread pools that share cores spend their time waiting.
# In the folders' order, the slow browser tests start early; xdist's own order leaves them to last.
test: $(INSTALLED)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 NUMBA_NUM_THREADS=1 \
		$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.peers
	$(BIN)/python -m benchmarks.speed '$(or $(DATA),$(error Name the data folder: make bench DATA=FOLDER))' $(ARGS)

install: $(INSTALLED)

.venv/.peers: $(INSTALLED) benchmarks/speed/int8-peer.txt
	$(BIN)/pip install -qq --no-build-isolation -c requirements.txt -e '.[bench]'
	$(BIN)/pip install -qq --no-deps --upgrade --target .venv/int8-peer -r benchmarks/speed/int8-peer.txt
	touch $@

# On Linux the usual torch brings gigabytes of CUDA. Without a GPU, look for the CPU build in
# pip's own sources, then at PyTorch's; if neither has it, the usual one is installed after all.
$(INSTALLED): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ClinSTS needs Python 3.11 or later. Name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
		echo "No GPU found: installing $(CPU_TORCH)"; \
		$(BIN)/pip install -qq --no-deps '$(CPU_TORCH)' 2>/dev/null || \
		$(BIN)/pip install -qq --no-deps --retries 1 --timeout 15 '$(CPU_TORCH)' \
			--index-url https://download.pytorch.org/whl/cpu || \
		echo "The CPU build is out of reach: installing the usual torch"; \
	fi
	$(BIN)/pip install -qq -r requirements.txt
	$(BIN)/pip install -qq --no-deps --no-build-isolation -e .
	touch $@
