package validate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
	"github.com/warpglass/warpglass/ptx/internal/testkit/ptxastest"
)

func benchmarkText(b *testing.B, text string) {
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		read(text)
	}
}

// One module with many copies of a kernel from nvcc.
func BenchmarkParseAndCheck(b *testing.B) {
	modules := ptxastest.Modules(b)
	text := modules[slices.IndexFunc(modules, func(m ptxastest.Module) bool { return m.Name == "reduce_shuffle.ptx" })].Text
	head, kernel, _ := strings.Cut(text, ".visible .entry ")
	for _, megabytes := range []int{1, 10} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			benchmarkText(b, head+numbered(".visible .entry copy#"+kernel, megabytes*(1<<20/len(kernel))))
		})
	}
}

// The worst case among valid texts: modules so small that setting each one up takes much of the time.
func BenchmarkManySmallModules(b *testing.B) {
	var all strings.Builder
	for _, module := range ptxastest.Modules(b) {
		all.WriteString(module.Text)
	}
	benchmarkText(b, strings.Repeat(all.String(), 20))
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
