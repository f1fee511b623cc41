#!/bin/sh
# Rebuilds the committed binaries, which let most tests run with no compiler.
set -eu
cd "$(dirname "$0")"
flags="-O2 -g -ffile-prefix-map=$PWD=/src -gno-record-gcc-switches -Wl,--build-id=none,-z,max-page-size=16"
gcc $flags -fstack-protector-strong -nostdlib -static -Wl,-e,chase model.c model2.c -o model.elf
gcc $flags -shared -fPIC -nostdlib idioms/plain.c -o plain-x86.elf
aarch64-linux-gnu-gcc $flags -shared -fPIC -nostdlib -mno-outline-atomics idioms/plain.c -o plain-arm64.elf
chmod -x ./*.elf
