#!/bin/sh
# Compiles idioms.cu, optimised and for debugging, without directories or DWARF sections.
set -e
cd "$(dirname "$0")"
compile() {
	nvcc -ptx -arch=compute_90 -std=c++17 -w "$1" idioms.cu -o "$2"
	sed -i -e '/^[[:space:]]*\.section[[:space:]]*\.debug_\(info\|abbrev\|loc\|ranges\|macinfo\)/,/}/d' \
		-e '/^[[:space:]]*\.file/s|"/.*/|"|' -e 's/, debug$//' "$2"
	gzip -9nf "$2"
}
compile -lineinfo idioms.ptx
compile -G idioms_debug.ptx
