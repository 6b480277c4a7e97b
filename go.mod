module github.com/warpglass/warpglass

go 1.26.0

require (
	github.com/alecthomas/kong v1.17.0
	github.com/ebitengine/purego v0.11.3
	github.com/hack-pad/safejs v0.1.0
	github.com/ianlancetaylor/demangle v0.0.0-20260724033716-83e58baca724
	github.com/klauspost/compress v1.21.0
	github.com/natefinch/atomic v1.0.1
	github.com/pierrec/lz4/v4 v4.2.0
	github.com/yuin/goldmark/v2 v2.1.17
	golang.org/x/sys v0.49.0
	golang.org/x/text v0.44.0
)
