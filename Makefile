# scripts/setup puts uv in .tools when there is none on PATH.
export PATH := $(CURDIR)/.tools/bin:$(PATH)
RUN := env uv run --frozen --no-sync

QUICK := tests/server/lifecycle tests/server/storage tests/server/packs tests/skills \
	tests/sandbox/guest/test_frames.py tests/sandbox/guest/test_planner.py tests/test_public_names.py

.PHONY: demo test test-quick lint bench soak conformance setup

demo:  ## Run the main job: an MCP client does chemistry in a sandbox.
	@scripts/setup --no-dev
	@$(RUN) fumehood demo

test: setup  ## Run the tests. Those that need Docker are skipped without it, except in CI.
	$(RUN) pytest -n 3 --dist loadfile

test-quick:  ## Run the tests of the core's logic, which need no real sandbox, in under a minute.
	@scripts/setup --all-extras
	$(RUN) pytest -q -n 2 $(QUICK)

lint: setup  ## Check style, types and the direction of imports.
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

bench:  ## Measure speed and memory. Stdout has the results alone.
	@scripts/setup --extra chemistry >&2
	@$(RUN) python -m benchmarks $(ARGS)

soak:  ## Run 50 sessions for 10 minutes, with faults injected at random.
	@scripts/setup
	$(RUN) python -m tests.soak $(ARGS)

conformance:  ## Run MCP's conformance scenarios. Needs node and npx 22 on PATH.
	@scripts/setup --all-extras
	$(RUN) python -m tests.deployment.conformance $(ARGS)

setup:
	@scripts/setup --test-tools --all-extras
