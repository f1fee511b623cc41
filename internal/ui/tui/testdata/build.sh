#!/bin/sh
# Builds the x86-64 fixtures, which are never run.
set -eu
cd "$(dirname "$0")"
flags="-O1 -g -nostdlib -fcf-protection=none -ffile-prefix-map=$PWD=. -Wl,-z,noseparate-code,-z,norelro,--build-id"
gcc $flags -shared -fPIC -Wl,-soname,libfar.so -o libfar.so far.c
gcc $flags -fPIE -pie -Wl,-e,caller -o near near.c twin.c -L. -lfar
g++ $flags -fPIE -pie -Wl,-e,caller -o templates templates.cc
