#!/bin/sh
# Builds the fixtures in bin/, each with what objdump and llvm-symbolizer say about it.
# Needs gcc, g++, aarch64-linux-gnu-gcc, lld, mold and llvm-symbolizer-19, on x86-64 Linux.
set -eu
cd "$(dirname "$0")"
rm -rf bin
mkdir bin
flags="-O2 -g -nostdlib -fno-stack-protector -ffile-prefix-map=$PWD=/fixtures -Wl,--build-id,-z,max-page-size=4096"

describe() {
    "${2}objdump" -d --no-show-raw-insn "bin/$1" | grep -E '^[0-9a-f]+ <|^ +[0-9a-f]+:' >"bin/$1.objdump"
    sed -n 's/^ *\([0-9a-f]*\):.*/0x\1/p' "bin/$1.objdump" |
        llvm-symbolizer-19 --obj="bin/$1" --output-style=GNU --addresses --pretty-print --basenames --functions=short >"bin/$1.frames"
}

# program NAME TOOL_PREFIX LIBRARY FLAGS...
program() {
    name=$1 tools=$2 library=$3
    shift 3
    "${tools}gcc" $flags "$@" code/main.c code/other.c "bin/$library" -o "bin/$name"
    describe "$name" "$tools"
}

library="$flags -shared -fPIC -Wl,-soname,libpeer.so code/peer.c"
gcc $library -o bin/libpeer.so
gcc $library -m32 -o bin/libpeer-i386.so
aarch64-linux-gnu-gcc $library -o bin/libpeer-arm64.so
describe libpeer.so ""

program bfd "" libpeer.so
program gold "" libpeer.so -fuse-ld=gold -no-pie
program lld "" libpeer.so -B/usr/lib/llvm-19/bin -fuse-ld=lld
program mold "" libpeer.so -fuse-ld=mold -no-pie -fcf-protection
program noplt "" libpeer.so -fno-plt
program i386 "" libpeer-i386.so -m32
program arm64 aarch64-linux-gnu- libpeer-arm64.so -march=armv8.3-a -mbranch-protection=standard -freorder-blocks-and-partition
strip -o bin/stripped bin/bfd
strip -g -o bin/nodebug bin/bfd
g++ $flags -static code/names.cc -o bin/names
describe names ""
gcc $flags -static code/types.c -o bin/types
describe types ""
rm bin/libpeer-i386.so bin/libpeer-arm64.so
rm bin/libpeer.so.frames bin/names.frames bin/types.frames
chmod 644 bin/*
