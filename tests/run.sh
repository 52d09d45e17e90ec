#!/usr/bin/env bash
# Installs what is missing, then builds with warnings as errors, runs the tests, runs them again
# under ASan and UBSan, runs those of threads under ThreadSanitizer and those of the kernels on an
# emulated Arm, and lints.
# usage: tests/run.sh [release] [sanitize] [threads] [arm] [lint]     (default: all)
# Set GRAPNEL_DATA to a folder of public data to include the tests that need it.
set -euo pipefail
cd "$(dirname "$0")/.."
steps=("$@")
(($#)) || steps=(release sanitize threads arm lint)
jobs/install-deps.sh --tests

configure() {
    cmake -S . -B "$1" -DGRAPNEL_TESTS=ON -DGRAPNEL_WERROR=ON --log-level=WARNING "${@:2}"
}
build_and_test() {
    configure "$@"
    cmake --build "$1" --parallel "$(nproc)" | { grep -v -E '^\[ *[0-9]+%\]' || true; }
    ctest --test-dir "$1" --parallel "$(nproc)" --output-on-failure --no-tests=error --timeout 600
}
test_threads() {
    configure build-threads -DGRAPNEL_SANITIZE_THREADS=ON -DCMAKE_C_FLAGS_RELEASE="-O1 -g1"
    cmake --build build-threads --parallel "$(nproc)" --target grapnel test_jobs >/dev/null
    # MPI's own threads are not ours to judge. Older sanitizers cannot work with the random
    # addresses of newer kernels.
    local fixed=(setarch -R)
    setarch -R true 2>/dev/null || fixed=()
    TSAN_OPTIONS="ignore_noninstrumented_modules=1 halt_on_error=1 atexit_sleep_ms=0" "${fixed[@]}" \
        ctest --test-dir build-threads --parallel "$(nproc)" --output-on-failure --no-tests=error \
        --timeout 600 -R 'test_jobs|test_threads'
}

for step in "${steps[@]}"; do
    case $step in
    release) build_and_test build ;;
    sanitize) build_and_test build-sanitize -DGRAPNEL_SANITIZE=ON -DCMAKE_C_FLAGS_RELEASE="-O1 -g1" ;;
    threads) test_threads ;;
    arm) tests/arm/run.sh ;;
    lint) configure build && tests/lint.sh ;;
    *) echo "unknown step: $step" >&2 && exit 2 ;;
    esac
    echo "$step passed after $SECONDS s"
done
[[ -n ${GRAPNEL_DATA:-} ]] || echo "The tests on public data were skipped: GRAPNEL_DATA is not set."
