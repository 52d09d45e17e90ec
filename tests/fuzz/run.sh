#!/usr/bin/env bash
# Fuzzes the text parsers with libFuzzer, ASan and UBSan. Needs clang and libclang-rt-dev.
# usage: tests/fuzz/run.sh [SECONDS]     Findings and the corpus are kept in $BUILD/fuzz.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "${BUILD:-$root/build}/fuzz/corpus"
cd "${BUILD:-$root/build}/fuzz"

flags=(-g -O1 '-fsanitize=fuzzer,address,undefined' -fno-sanitize-recover=all -D_GNU_SOURCE
    -DXXH_INLINE_ALL -I"$root/include" -I"$root/src" -I"$root/tests")
clang "${flags[@]}" -c "$root"/src/{core,expression,text}/*.c "$root/tests/fuzz/fuzz_text.c"
clang++ "${flags[@]}" -std=c++17 "$root"/src/{core,text}/*.cpp ./*.o -o fuzz_text

seeds=(
    'a# note\nTitle\ngene\ts1\ts2\ts3\nA\t1.5\tNA\t-2e3\n"B ""x"""\t0\t\t4\nA\t1\t2\t3\n'
    'd\xef\xbb\xbf;Description;s1;s2\r\nA;x;1,5;1.234,5\r\n;;;\r\nB;y;1 234;0\r\nTotal;;1;2\r\n'
    'lgene,a,b,c,d,e,f\nA,0,0,0,0,1,0\nB,9,0,0,0,0,300\nC,0,2,NA,0,0,0\nD,0,0,0,0,0,0\n'
    'b"s1" "s2"\n"A" 1 2\n"B" 3 4\n'
    'cA\tB\tcell\nlow\tHigh\tc1\nLow\tNA\tc2\nlow.\thigh\tc3\n'
    'c# A B\n0.5 0.25\n1.5 0.125\n'
    'c#1.3\n2\t2\t1\t1\nid\tx\ta\tb\nkind\t\tu\tv\nA\tp\t1\t2\nB\tq\t3\t4\n'
    'c#1.2\n1\t2\nName\tDescription\ta\tb\nA\tp\t1\t2\n'
    'c!Series_title\t"x"\n"ID_REF"\t"GSM1"\n1\t2.5\n!series_matrix_table_end\n'
    'cId\tAlias\ta\tb\t\t\nDescription\tx\ty\tz\nA\t---\t1\t0.1\t2\t0.2\n'
    'cGeneid\tChr\tStart\tEnd\tStrand\tLength\tx\ta\nA\t1;1\t2\t3\t+\t4\tp\t5\n'
    'l%%MatrixMarket matrix coordinate integer general\n%\n4 9 3\n1 2 5\n4 9 1\n1 2 1\n'
    'cgene,sample,value,kind\nA,s,1,u\nA,t,2,v\nB,s,3,u\nB,t,4.5,v\n'
    'c!Series_title\n!Sample_characteristics_ch1\tkind: u\tkind: v\nID_REF\ta\tb\n1\t2\t3\n!series_matrix_table_end\n'
    'Mid,a,b\n1,x,1.5\n2,Y,\n3,y,2\n'
    'Sgene\tA\tB\nB\t0.5\t0\nA\t0\t0.5\n'
    'SA,B,C,D\n0,1,2,3\n0,1,2,3\n0,1,2,3\n0,1,2,3\n'
    'LTF,note\na,x\nB 1,y\nA b\n'
)
for i in "${!seeds[@]}"; do
    printf '%b' "${seeds[i]}" >"corpus/seed$i"
done
./fuzz_text corpus -max_total_time="${1:-60}" -max_len=1024 -timeout=10 -malloc_limit_mb=512
