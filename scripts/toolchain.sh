#!/bin/sh
# Installs Verilator, a C++ compiler and git if they are missing, or says what to install.
set -eu

missing=""
command -v "${VERILATOR:-verilator}" >/dev/null || missing="$missing verilator"
command -v "${CXX:-c++}" >/dev/null || missing="$missing g++"
command -v git >/dev/null || missing="$missing git"
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "stallproof needs Verilator 5.006 or later, a C++17 compiler and git." >&2
    echo "Install what is missing with your package manager:$missing" >&2
    exit 3
fi

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}
echo "Installing what is missing, with apt-get:$missing"
as_root apt-get update -qq
# shellcheck disable=SC2086 # The list is meant to be split.
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $missing
