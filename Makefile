.PHONY: run test test-all lint bench dist lock toolchain

run: toolchain
	cargo run --quiet -- demo

test: toolchain
	cargo test --workspace

# The tests that need cocotb, GHDL, Bender, Slurm or Chromium, or that install the crate. See docs/architecture.md.
test-all: toolchain
	PATH="$(CURDIR)/target/tools/python/bin:$$PATH:$(CURDIR)/target/tools/nextest/bin:$(CURDIR)/target/tools/bender/bin" cargo test --workspace -- --include-ignored

lint:
	scripts/lint.sh

# After scripts/dev-tools.sh, as are `lint` and `test-all`.
bench: toolchain
	cargo build --release --bins --example check_config
	target/tools/python/bin/python bench/run.py

# A wheel and a conda package, in dist/.
dist: toolchain
	scripts/dist.sh

# The demo's lock, after a change to rtl/.
lock: toolchain
	cargo run --quiet -- -C rtl lock

toolchain:
	@scripts/toolchain.sh
