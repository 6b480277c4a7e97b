#!/bin/sh
# Compiles the given examples, or all, by the nvcc command on each one's first line.
set -eu
cd "$(dirname "$0")"
[ $# -gt 0 ] || set -- *.cu
for source; do
	$(sed -n '1s|^// ||p' "$source")
	# nvcc records whole paths, which say nothing on another machine.
	ptx=${source%.cu}.ptx
	sed '/^[[:space:]]*\.file/s|"[^"]*/|"|' "$ptx" >"$ptx.new"
	mv "$ptx.new" "$ptx"
done
