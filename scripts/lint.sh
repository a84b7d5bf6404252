#!/bin/sh
# Every language in the tree, with warnings as errors. Run scripts/dev-tools.sh first.
set -eux
cd "$(dirname "$0")/.."
PATH=$PWD/target/tools/python/bin:$PWD/target/tools/node/node_modules/.bin:$PATH

cargo fmt --all --check
cargo clippy --workspace --all-targets -- -D warnings
cargo clippy --package stallproof --all-targets --no-default-features -- -D warnings
RUSTDOCFLAGS='-D warnings' cargo doc --workspace --no-deps --no-default-features

scripts/lint-hardware.sh
shellcheck .ci/run scripts/*.sh src/triage/command/stop.sh
ruff check --no-cache bench python tests
ruff format --no-cache --check bench python tests
mypy --cache-dir target/lint/mypy bench python/stallproof python/data/scripts/*
# This module has the package's name, so it is checked under its full one.
MYPYPATH=python:python/data/purelib mypy --cache-dir target/lint/mypy --module edalize.tools.stallproof
oxlint --deny-warnings templates/report.js
tsc --noEmit --allowJs --checkJs --strict --target es2022 --lib es2022,dom,dom.iterable templates/report.js
