#!/bin/sh
# Installs what the full tests, the linters and the benchmarks need, on Debian or Ubuntu, as root.
# What is not a system package goes into target/tools.
set -eu
cd "$(dirname "$0")/.."
tools=target/tools

scripts/toolchain.sh
missing=""
for pair in make:make /usr/bin/time:time iverilog:iverilog ghdl:ghdl pgrep:procps \
    clang++:clang ccache:ccache yosys:yosys slurmctld:slurmctld slurmd:slurmd \
    sbatch:slurm-client chromium:chromium shellcheck:shellcheck npm:npm python3:python3; do
    command -v "${pair%:*}" >/dev/null || missing="$missing ${pair#*:}"
done
python3 -c 'import ensurepip' 2>/dev/null || missing="$missing python3-venv libpython3-dev"
if [ -n "$missing" ]; then
    apt-get update -qq
    # shellcheck disable=SC2086 # The list is meant to be split.
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $missing
fi

python3 -m venv $tools/python
$tools/python/bin/pip install --quiet 'cocotb~=2.1.0' 'cocotbext-axi~=0.1.28' 'vunit_hdl~=4.7.0' \
    'playwright~=1.66' 'ruff~=0.17.8' 'mypy~=2.5.0' 'maturin~=1.17' 'pytest~=9.0' 'edalize~=0.6.8'
python3 -m venv $tools/cocotb-1.9
$tools/cocotb-1.9/bin/pip install --quiet 'cocotb~=1.9.2'
npm install --silent --no-save --no-package-lock --prefix $tools/node typescript@5 oxlint@1.14

if [ ! -x $tools/verilator-5.052/bin/verilator ]; then
    command -v micromamba >/dev/null || {
        echo "Install micromamba, which fetches Verilator 5.052 from conda-forge." >&2
        exit 3
    }
    micromamba create --yes --quiet --prefix "$PWD/$tools/verilator-5.052" --channel conda-forge verilator=5.052
fi
if [ ! -x $tools/yosys/bin/yosys ]; then
    micromamba create --yes --quiet --prefix "$PWD/$tools/yosys" --channel conda-forge yosys=0.69
fi
if ! command -v cargo-nextest >/dev/null && [ ! -x $tools/nextest/bin/cargo-nextest ]; then
    micromamba create --yes --quiet --prefix "$PWD/$tools/nextest" --channel conda-forge cargo-nextest
fi
# No distribution packages Bender. Without its slang feature, it builds in a minute.
if ! command -v bender >/dev/null && [ ! -x $tools/bender/bin/bender ]; then
    CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --locked --debug --no-default-features \
        --root $tools/bender bender@0.32.1
fi
