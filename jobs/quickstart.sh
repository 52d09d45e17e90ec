#!/usr/bin/env bash
# Sets up and builds grapnel, then makes data from a known network, infers it in several ways and
# reports which did best.
# usage: jobs/quickstart.sh [FOLDER]     (default: build/quickstart)
# Set GRAPNEL to use a program that is already built.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
folder=${1:-$root/build/quickstart}

if [[ -z ${GRAPNEL:-} ]]; then
    "$root/jobs/install-deps.sh"
    cmake -S "$root" -B "$root/build" --log-level=WARNING
    cmake --build "$root/build" --parallel "$(nproc)"
    GRAPNEL=$root/build/grapnel
fi
if ((EUID == 0)); then
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
fi
export OMPI_MCA_rmaps_base_oversubscribe=1 # Two ranks, even on one core.
mkdir -p "$folder"
cd "$folder"

alone() {
    echo -e "\n\$ grapnel $*"
    "$GRAPNEL" "$@"
}
on_two_ranks() {
    echo -e "\n\$ mpirun -np 2 grapnel $*"
    mpirun -np 2 "$GRAPNEL" "$@"
}

alone simulate --genes 20 --samples 300 --model discrete --seed 1 -o data
on_two_ranks infer data/expression.tsv -o default.tsv
on_two_ranks infer data/expression.tsv --method aracne -o aracne.tsv
on_two_ranks sample data/expression.tsv -o posterior.h5
judged=(default.tsv aracne.tsv posterior.h5 --truth data/truth.tsv --undirected)
alone validate "${judged[@]}"
alone report "${judged[@]}" -o report.html
echo -e "\nOpen $PWD/report.html"
