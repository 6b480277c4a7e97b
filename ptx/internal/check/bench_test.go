package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/corpus"
	"github.com/warpglass/warpglass/ptx/internal/ptxastest"
)

func benchmarkText(b *testing.B, text string) {
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		read(text)
	}
}

// The same modules over and over: small ones, so that what each module costs to set up counts too.
func BenchmarkParseAndCheck(b *testing.B) {
	var all strings.Builder
	for _, module := range ptxastest.Modules(b) {
		all.WriteString(module.Text)
	}
	for _, megabytes := range []int{1, 10} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			benchmarkText(b, strings.Repeat(all.String(), megabytes*(1<<20/all.Len())))
		})
	}
}

func BenchmarkParseAndCheckWild(b *testing.B) {
	for _, name := range []string{"nvcc10.2-344-kernels", "nvcc13.0-wgmma-attention-backward", "optix7-shapes-large", "triton-tcgen05-matmul"} {
		b.Run(name, func(b *testing.B) { benchmarkText(b, string(corpus.Read(b, "wild/"+name+".ptx"))) })
	}
}

func BenchmarkGrowth(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		for _, n := range []int{20000, 200000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) { benchmarkText(b, shapes[name](n)) })
		}
	}
}
