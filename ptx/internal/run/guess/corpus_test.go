package guess

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/sim"
	"github.com/warpglass/warpglass/ptx/internal/sim/host"
)

// eachKernel infers a launch for each kernel in the corpus's files.
func eachKernel(tb testing.TB, patterns []string, visit func(name string, m *syntax.Module, r *Result)) {
	for _, file := range corpus.Glob(tb, patterns...) {
		document, err := reading.Open(corpus.Read(tb, file))
		if err != nil {
			tb.Fatal(err)
		}
		for _, m := range document.Modules {
			for _, f := range m.Functions {
				if !f.Entry || !f.HasBody || f.Damaged {
					continue
				}
				name, r := file+" "+syntax.Shorten(f.Name), launchOf(tb, document.Decoded(m), f)
				if r.Fault != nil {
					name += fmt.Sprintf(":%d", document.Source.Line(r.Fault.Span.Start))
				}
				l, err := launch.Parse(r.Launch.Format(), launch.Options{})
				if err == nil {
					err = l.Check(m)
				}
				if err != nil {
					tb.Errorf("%s: %v", name, err)
				}
				visit(name, m, r)
			}
		}
	}
}

func TestRecordedKernelsWorkOnAnInferredLaunch(t *testing.T) {
	eachKernel(t, []string{"samples/*.txt", "kernels/*/kernel.ptx", "tensor/*/kernel.ptx"}, func(name string, m *syntax.Module, r *Result) {
		if r.Fault != nil || !r.Works {
			t.Errorf("%s: works %v, fault %q", name, r.Works, faultText(r.Fault))
		} else if share := coverage(m, r); share < shallow {
			t.Errorf("%s: only %.0f%% of its instructions run", name, 100*share)
		}
	})
}

// shallow is the coverage below which a run is unlikely to have reached a kernel's real work.
const shallow = 0.25

// BenchmarkCorpus reports how many of the corpus's kernels run on their inferred launch.
// With WARPGLASS_LIST set it names the others.
func BenchmarkCorpus(b *testing.B) {
	for _, group := range []string{"samples/*.txt", "kernels/*/kernel.ptx", "tensor/*/kernel.ptx", "faults/*/kernel.ptx", "pastes/*", "wild/*.ptx"} {
		b.Run(strings.Split(group, "/")[0], func(b *testing.B) {
			var counts map[string]float64
			for b.Loop() {
				counts = map[string]float64{}
				eachKernel(b, []string{group}, func(name string, m *syntax.Module, r *Result) {
					outcome := "faulted"
					switch {
					case r.Fault == nil && r.Works && coverage(m, r) < shallow:
						outcome = "shallow"
					case r.Fault == nil && r.Works:
						outcome = "worked"
					case r.Fault == nil:
						outcome = "idle"
					case r.Fault.Kind == sim.Unsupported:
						outcome = "unsimulated"
					}
					if counts[outcome]++; outcome != "worked" && os.Getenv("WARPGLASS_LIST") != "" {
						fmt.Printf("%s %s %s\n", outcome, name, faultText(r.Fault))
					}
				})
			}
			for outcome, count := range counts {
				b.ReportMetric(count, outcome)
			}
		})
	}
}

// coverage returns the share of a kernel's own instructions that its launch reaches.
func coverage(m *syntax.Module, r *Result) float64 {
	kernel, reached := m.Function(r.Launch.Steps[0].Kernel), map[int32]bool{}
	machine, err := host.Load(sim.NewProgram(ir.NewModule(m)), r.Launch, sim.Options{})
	if err != nil {
		return 0
	}
	machine.Observe(&sim.Observer{Before: func(x *sim.Exec, _ uint32) {
		if x.Frame.Function.Name == kernel.Name {
			reached[x.PC] = true
		}
	}})
	machine.Finish()
	return float64(len(reached)) / float64(len(kernel.Code))
}

func faultText(fault *sim.Fault) string {
	if fault == nil {
		return ""
	}
	return fault.Message
}
