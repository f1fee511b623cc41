#!/bin/sh
# Rebuilds the committed binaries, and LLVM's answers for every address in them.
set -eu
cd "$(dirname "$0")"
flags="-O2 -g -nostdlib -static -fno-exceptions -ffunction-sections -ffile-prefix-map=$PWD=/src -gno-record-gcc-switches"
link="-Wl,-e,entry,--gc-sections,-z,max-page-size=16,--build-id=none"
g++ $flags $link first.cc second.cc -o gcc5.elf
clang++-19 $flags $link -gdwarf-4 --target=powerpc-linux-gnu -fuse-ld=lld first.cc second.cc -o clang4-be32.elf
for binary in gcc5 clang4-be32; do
    chmod -x $binary.elf
    llvm-objdump-19 -d $binary.elf | sed -n 's/^ *\([0-9a-f]*\):.*/0x\1/p' |
        llvm-symbolizer-19 --output-style=JSON --no-demangle --obj=$binary.elf | gzip -9n >$binary.json.gz
done
