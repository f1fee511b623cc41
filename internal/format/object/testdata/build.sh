#!/bin/sh
# Builds the small ELF files that the tests read and damage.
set -eu
cd "$(dirname "$0")"
flags="-O2 -g -ffile-prefix-map=$PWD=. -fno-asynchronous-unwind-tables -fno-unwind-tables -fno-ident -nostdlib"
# shellcheck disable=SC2086
{
	gcc $flags -c -fno-pie -mcmodel=kernel module.c -o module-x86-64.elf
	clang-19 $flags -c -fno-pie --target=aarch64-linux-gnu module.c -o module-arm64.elf
	gcc $flags -shared -fPIC -gz -Wl,--build-id,-z,noseparate-code,-z,norelro module.c -o library.elf
}
chmod -x library.elf
