#!/bin/sh
# Every language in the tree, with warnings as errors. Run scripts/dev-tools.sh first.
set -eux
cd "$(dirname "$0")/.."
PATH=$PWD/target/tools/python/bin:$PWD/target/tools/node/node_modules/.bin:$PATH
verilator=${VERILATOR:-verilator}

cargo fmt --all --check
cargo clippy --workspace --all-targets -- -D warnings
cargo clippy --package stallproof --all-targets --no-default-features -- -D warnings
RUSTDOCFLAGS='-D warnings' cargo doc --workspace --no-deps --no-default-features

for rtl in rtl/*.sv examples/*.sv; do
    "$verilator" --lint-only -Wall --assert "$rtl"
done
include=$("$verilator" --getenv VERILATOR_ROOT)/include
mkdir -p target/lint
"$verilator" --cc --Mdir target/lint rtl/elastic_buffer.sv
for source in sim/cpp/harness.cpp bench/peers/sweep.cpp; do
    c++ -std=gnu++17 -Wall -Wextra -Werror -O2 -c -o /dev/null \
        -isystem "$include" -isystem "$include/vltstd" -isystem target/lint "$source"
done

shellcheck .ci/run scripts/*.sh src/triage/command/stop.sh
ruff check --no-cache --line-length 100 bench tests
ruff format --no-cache --line-length 100 --check bench tests
mypy --strict --cache-dir target/lint/mypy bench
oxlint --deny-warnings templates/report.js
tsc --noEmit --allowJs --checkJs --strict --target es2022 --lib es2022,dom,dom.iterable templates/report.js
