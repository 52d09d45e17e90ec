#!/usr/bin/env bash
# Builds the library for 64-bit Arm, and runs the tests of its kernels under qemu.
# usage: tests/arm/run.sh [--all]     (--all adds the slow ones, which take two minutes more)
set -euo pipefail
cd "$(dirname "$0")/../.."
if [[ $(uname -m) != x86_64 ]]; then
    echo "Nothing is emulated: the other steps test this processor's own kernels."
    exit 0
fi
tests=(mim:random_shapes bayes_table knn:matches_the_definition algebra vectors)
[[ ${1:-} != --all ]] || tests=(mim consensus knn bayes_table algebra vectors)
export out=build-arm
rm -rf "$out" && mkdir "$out"

# Only the kernels are optimised as a release is, which keeps this quick.
compile() {
    local flags=(-std=c11 -O1 -ffp-contract=off)
    [[ $1 != *.cpp ]] || flags=(-std=c++17 -O1)
    [[ $1 != src/kernels/* ]] || flags=(-std=c11 -O2 -ffp-contract=fast -Wconversion)
    aarch64-linux-gnu-gcc -c "$1" -o "$out/${1//\//-}.o" "${flags[@]}" -Wall -Wextra -Werror \
        -fno-math-errno -D_GNU_SOURCE -DXXH_INLINE_ALL -DKERNEL_ISA=portable \
        -Iinclude -Isrc -Itests -Itests/arm
}
# run PROGRAM[:TEST]
run() {
    local name only
    IFS=: read -r name only <<<"$1"
    compile "tests/unit/test_$name.c" &&
        aarch64-linux-gnu-g++ -static "$out/tests-unit-test_$name.c.o" "$out/all.a" -o "$out/$name" &&
        ONLY_TESTS=$only qemu-aarch64 "$out/$name"
}
export -f compile run
each() {
    xargs -P "${JOBS:-$(nproc)}" -I{} bash -c "$1 {}"
}

find src tests/support -name '*.c' -o -name '*.cpp' | each compile
aarch64-linux-gnu-ar rcs "$out/all.a" "$out"/*.o
printf '%s\n' "${tests[@]}" | each run
