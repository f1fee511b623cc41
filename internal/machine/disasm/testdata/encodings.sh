#!/bin/sh
# Writes att.txt, intel.txt and arm64.txt: objdump's text for each mnemonic,
# with and without a memory operand, in the system's libraries and the sources here.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

rows() { awk -F'\t' -v OFS='\t' 'NF >= 3 { sub(/ +$/, "", $2); print }'; }
sample() { rows | awk -F'\t' '{ split($3, word, " ") } !seen[word[1], /[[(]/, /\{/, /z[0-9m]/]++'; }

gcc -Ofast -march=icelake-server -mprefer-vector-width=512 -shared -fpic loops.c -o "$work/x86"
as rare-x86.s -o "$work/rare"
libs=/usr/lib/x86_64-linux-gnu
for syntax in att intel; do
	objdump -d --insn-width=16 -M $syntax "$work/x86" $libs/libc.so.6 $libs/libm.so.6 | sample >$syntax.txt
	objdump -d --insn-width=16 -M $syntax "$work/rare" | rows >>$syntax.txt
done

aarch64-linux-gnu-gcc -Ofast -march=armv9-a -shared -fpic loops.c -o "$work/gcc"
clang-19 --target=aarch64-linux-gnu -fuse-ld=lld -O3 -ffast-math -march=armv9-a -shared -fpic loops.c -o "$work/clang"
aarch64-linux-gnu-as rare-arm64.s -o "$work/rare"
libs=/usr/aarch64-linux-gnu/lib
aarch64-linux-gnu-objdump -d "$work/gcc" "$work/clang" $libs/libc.so.6 $libs/libm.so.6 | sample >arm64.txt
aarch64-linux-gnu-objdump -d "$work/rare" | rows >>arm64.txt
