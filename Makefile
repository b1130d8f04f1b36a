PYTHON ?= python3
BIN := .venv/bin
SHELL_REQUIREMENTS := controller/p4price/cli/shell-requirements.txt
C_SOURCES = $(shell find benchmarks hosts lab softswitch tests -name '*.[ch]' -o -name '*.cc' -o -name '*.cpp')

ifneq ($(filter run test fresh bench,$(MAKECMDGOALS)),)
export P4PRICE_SUDO := $(shell scripts/as-root --ask \
	"This needs root to install packages, make network namespaces and load the eBPF sender.")
endif

.PHONY: all run test fresh bench tofino lint lock stubs clean

# Installs the command, and recompiles the P4 if it has changed.
all: .venv/installed
	@$(BIN)/python -m p4price.pipeline

run: all
	@scripts/install-packages lab
	@scripts/as-root $(BIN)/python -c 'from p4price_lab.runs import unavailable; \
		raise SystemExit(bool(unavailable("builtin")))' || scripts/install-packages ns3
	@scripts/as-root $(BIN)/p4price run topologies/quickstart.yaml --baseline --fallback $(ARGS)

test: all
	@scripts/install-packages lab ns3 inspect grading race
	@scripts/as-root $(if $(ARGS),,scripts/run-tests) $(BIN)/pytest -p no:cacheprovider $(ARGS)

# `make run` and `make test` in a bare Debian root, to find what the project forgot to install.
fresh:
	@scripts/install-packages fresh
	@scripts/as-root scripts/in-fresh-debian "$(SUITE)" "$(MIRROR)"

bench: all
	@scripts/install-packages lab bench
	@scripts/as-root $(BIN)/python benchmarks/switch $(ARGS)

# Compiles each profile for both chips into build/, and prints what it takes of them.
tofino: all
	@$(BIN)/python -m p4price.targets.tofino.build

lint: all
	@scripts/install-packages lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	@echo clang-format && clang-format --dry-run --Werror $(C_SOURCES)

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.10 --all-extras \
		--no-header --no-annotate pyproject.toml -o requirements.lock

stubs: $(BIN)/uv
	$(BIN)/uv run --quiet --script scripts/make-stubs

clean:
	rm -rf .venv .mypy_cache .ruff_cache

$(BIN)/uv:
	@scripts/install-packages base
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/installed: pyproject.toml requirements.lock $(SHELL_REQUIREMENTS) | $(BIN)/uv
	@scripts/install-packages base
	@echo "Installing p4price into .venv"
	@$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements.lock -e .
	@$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/p4runtime-shell
	@$(BIN)/uv pip install --quiet --python .venv/p4runtime-shell -r $(SHELL_REQUIREMENTS)
	@touch $@
