#!/usr/bin/env bash
# Format, lint and type checks, on the files given or on the whole tree.
# clang-tidy needs a build folder configured with -DGRAPNEL_TESTS=ON (BUILD, default build).
set -euo pipefail
cd "$(dirname "$0")/.."

if (($#)); then
    files=("$@")
else
    mapfile -t files < <(find .ci bindings include src mpi tests jobs -type f -not -path '*/node_modules/*')
fi

# check PATTERN COMMAND...: runs the command on the files that match.
check() {
    local pattern=$1
    shift
    printf '%s\n' "${files[@]}" | { grep -E "$pattern" || true; } | xargs -r "$@"
}

check '\.(c|h|cpp)$' clang-format --dry-run -Werror
check '\.(sh|bash|sbatch)$|^\.ci/run$|/configure$' shellcheck -x
# By default the analyser follows 225,000 states in a function, which takes minutes over the tree.
check '^(src|mpi|tests)/.*\.(c|cpp)$' -n 4 -P "${JOBS:-$(nproc)}" clang-tidy --quiet -p "${BUILD:-build}" \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-ignored-optimization-argument \
    --extra-arg=-fno-caret-diagnostics --extra-arg=-Xclang --extra-arg=-analyzer-config \
    --extra-arg=-Xclang "--extra-arg=max-nodes=${ANALYSER_STATES:-40000}"
check '/tsconfig\.json$' -n 1 tsc -p
check '^bindings/r/.*\.c$' -I {} clang-tidy --quiet {} -- -Iinclude -isystem "$(R RHOME)/include" -isystem /usr/share/R/include
check '^bindings/python/.*\.py$' flake8 --max-line-length 120
check '^bindings/python/pyproject\.toml$' -I {} mypy --config-file {} bindings/python/grapnel
check '^bindings/r/DESCRIPTION$' Rscript -e \
    'found <- lintr::lint_package(dirname(commandArgs(TRUE))); print(found); quit(status = length(found) > 0)'
