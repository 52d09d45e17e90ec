#!/usr/bin/env bash
# Installs what grapnel needs from Debian's packages, and does nothing if all are there.
# usage: jobs/install-deps.sh [--tests]     (--tests adds what tests/run.sh needs)
set -euo pipefail

packages=(build-essential cmake pkg-config libopenmpi-dev openmpi-bin libhdf5-openmpi-dev
    libcjson-dev libfast-float-dev librandom123-dev libxxhash-dev
    zlib1g-dev libdeflate-dev liblzf-dev libcairo2-dev libgraphviz-dev graphviz fonts-dejavu-core)
if [[ ${1:-} == --tests ]]; then
    packages+=(libcmocka-dev python3-pytest python3-numpy libopenblas0-serial python3-scipy python3-h5py
        python3-jsonschema clang-format clang-tidy shellcheck chromium chromium-driver
        python3-selenium firefox-esr node-typescript)
    # For the bindings. Their tests of Bioconductor and Seurat objects run where those are installed.
    packages+=(python3-pip python3-wheel python3-anndata python3-networkx mypy flake8 snakemake
        r-base-core r-cran-matrix r-cran-lintr)
    [[ $(uname -m) != x86_64 ]] || packages+=(g++-aarch64-linux-gnu qemu-user)
fi

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed; docs/install.md lists what is needed." >&2
    exit 0
fi
missing=()
for package in "${packages[@]}"; do
    status=$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null || true)
    [[ $status == installed ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=()
if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
        echo "Ask an administrator to run: apt-get install ${missing[*]}" >&2
        echo "docs/install.md shows how to build without root." >&2
        exit 1
    fi
    as_root=(sudo)
fi
echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
