#!/bin/sh
# Installs Verilator, Yosys, a C++ compiler and git if they are missing, or says what to install.
set -eu

verilator=${VERILATOR:-verilator}
compiler=${CXX:-c++}
has() { command -v "$1" >/dev/null; }
as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}
install() {
    has apt-get || return
    echo "Installing what is missing, with apt-get: $*"
    as_root apt-get update -qq &&
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

set --
has "$verilator" || set -- "$@" verilator
# CXX may be a command line, such as `ccache g++`.
has "$compiler" || has "${compiler%% *}" || set -- "$@" g++
has git || set -- "$@" git
if [ $# -gt 0 ] && ! install "$@"; then
    echo "stallproof needs Verilator 5.006 or later, a C++17 compiler and git." >&2
    echo "Install what is missing with your package manager: $*" >&2
    exit 3
fi

version=$("$verilator" --version | cut -d ' ' -f 2)
case $version in
[0-4].* | 5.00[0-5])
    echo "This Verilator is $version, and stallproof needs 5.006 or later. Get a recent one with" >&2
    echo "\`micromamba create -n verilator -c conda-forge verilator\`, and set VERILATOR to its executable." >&2
    exit 3
    ;;
esac

if ! has "${YOSYS:-yosys}" && ! install yosys; then
    echo "Yosys is missing. Checks still run, but none can end in \`proved\` until it is installed." >&2
fi
