#!/bin/sh
# Builds and records the demo program. Needs gcc and perf, on x86-64 Linux.
# The golden files of the command-line tests change with it: go test ./internal/cli -update
set -eu
here=$(cd "$(dirname "$0")" && pwd)
folder=/tmp/hotlens-demo
mkdir "$folder"
trap 'rm -r "$folder"' EXIT
cd "$folder"
cp "$here/orders.c" .
gcc -O2 -g -static -nostdlib -fno-stack-protector -Wl,--build-id orders.c -o orders
perf record -q -N -z -e cpu-clock:u -F 2000 --call-graph dwarf,256 --buildid-mmap -o orders.data ./orders
install -m 644 orders orders.data "$here"
