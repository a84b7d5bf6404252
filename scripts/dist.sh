#!/bin/sh
# Writes a wheel and a conda package to dist/. Both need a glibc as new as this machine's.
# MATURIN_FLAGS replaces `--release`.
set -eu
cd "$(dirname "$0")/.."
tools=$PWD/target/tools

python3 -m venv "$tools/maturin"
"$tools/maturin/bin/pip" install --quiet 'maturin~=1.17'
if [ ! -x "$tools/rattler/bin/rattler-build" ]; then
    command -v micromamba >/dev/null || {
        echo "Install micromamba, which fetches rattler-build from conda-forge." >&2
        exit 3
    }
    micromamba create --yes --quiet --prefix "$tools/rattler" --channel conda-forge rattler-build
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# shellcheck disable=SC2086 # The flags are meant to be split.
"$tools/maturin/bin/maturin" build ${MATURIN_FLAGS---release} --out "$work"

python3 -m zipfile --extract "$work"/*.whl "$work/wheel"
wheel=$(basename "$work"/*.whl)
STALLPROOF_EXECUTABLE=$(echo "$work"/wheel/*.data/scripts/stallproof)
STALLPROOF_VERSION=$(echo "$wheel" | cut -d - -f 2)
STALLPROOF_GLIBC=$(echo "$wheel" | sed 's/.*manylinux_\([0-9]*\)_\([0-9]*\)_.*/\1.\2/')
export STALLPROOF_EXECUTABLE STALLPROOF_VERSION STALLPROOF_GLIBC
PATH=$tools/rattler/bin:$PATH rattler-build build --recipe conda/recipe.yaml \
    --channel conda-forge --output-dir "$work/channel"

# dist/conda is a channel, so that conda installs the package's dependencies too.
rm -rf dist/conda dist/stallproof-*.whl
mkdir -p dist/conda
cp "$work/$wheel" dist
cp -r "$work"/channel/linux-* "$work/channel/noarch" dist/conda
ls dist/*.whl dist/conda/*/*.conda
