#!/bin/sh
# The bundled RTL and the C++, with warnings as errors, on the Verilator that VERILATOR names.
set -eux
cd "$(dirname "$0")/.."
verilator=${VERILATOR:-verilator}

for rtl in rtl/*.sv examples/*.sv docs/rtl/*.sv; do
    "$verilator" --lint-only -Wall --assert "$rtl"
done
include=$("$verilator" --getenv VERILATOR_ROOT)/include
mkdir -p target/lint
"$verilator" --cc --Mdir target/lint rtl/elastic_buffer.sv
for source in sim/cpp/harness.cpp bench/peers/sweep.cpp; do
    c++ -std=gnu++17 -Wall -Wextra -Werror -O2 -c -o /dev/null \
        -isystem "$include" -isystem "$include/vltstd" -isystem target/lint "$source"
done
