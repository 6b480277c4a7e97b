package sim

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
	"github.com/warpglass/warpglass/ptx/internal/text/paste"
)

// recordedCase is a module, a launch and what a GPU did with them.
type recordedCase struct {
	Name, PTX, File string
	Launch          json.RawMessage
	Expected        struct {
		Buffers   map[string]struct{ Base64 []byte }
		Tolerance map[string]*launch.Tolerance
		Stdout    *string
		Findings  []struct {
			Kind  FaultKind
			Lines []int
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func corpusCases(tb testing.TB, group string) []*recordedCase {
	return recordedCases(tb, corpus.Path(tb, group))
}

func recordedCases(tb testing.TB, folder string) (cases []*recordedCase) {

	for _, path := range must(filepath.Glob(folder + "/*/launch.json")) {
		dir := filepath.Dir(path)
		c := &recordedCase{Name: filepath.Base(dir), PTX: string(must(os.ReadFile(dir + "/kernel.ptx"))), Launch: must(os.ReadFile(path))}
		if err := json.Unmarshal(must(os.ReadFile(dir+"/expected.json")), &c.Expected); err != nil {
			tb.Fatal(err)
		}
		cases = append(cases, c)
	}
	for _, path := range must(filepath.Glob(folder + "/*.jsonl.gz")) {
		for lines := json.NewDecoder(must(gzip.NewReader(strings.NewReader(string(must(os.ReadFile(path))))))); lines.More(); {
			c := &recordedCase{}
			if err := lines.Decode(c); err != nil {
				tb.Fatal(err)
			}
			if c.File != "" {
				c.PTX = string(must(os.ReadFile(filepath.Join(folder, c.File))))
			}
			c.Name = strings.TrimSuffix(filepath.Base(path), ".jsonl.gz") + "/" + c.Name
			cases = append(cases, c)
		}
	}
	return cases
}

func parseModule(tb testing.TB, text string) *syntax.Module {
	tb.Helper()
	var list diagnostic.List
	modules := syntax.Parse(must(paste.Read([]byte(text))).Text, &list)
	if list.HasErrors() {
		tb.Fatal(list.Items)
	}
	return modules[0]
}

// LoadFile is host.Load, which imports this package.
var LoadFile func(*Program, *launch.Launch, Options) (*Device, error)

func newDevice(tb testing.TB, module *syntax.Module, launchFile string, options Options) *Device {
	tb.Helper()
	return load(tb, NewProgram(ir.NewModule(module)), launchFile, options)
}

func load(tb testing.TB, p *Program, launchFile string, options Options) *Device {
	tb.Helper()
	l, err := launch.Parse([]byte(launchFile), launch.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	m, err := LoadFile(p, l, options)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func (c *recordedCase) start(tb testing.TB, options Options) *Device {
	return newDevice(tb, parseModule(tb, c.PTX), string(c.Launch), options)
}

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

// check finishes a run and compares it with the recording.
func (c *recordedCase) check(tb testing.TB, m *Device) {
	if fault := m.Finish(); fault != nil {
		tb.Fatalf("line %d: %s", m.Module().Source.Line(fault.Span.Start), fault.Message)
	}
	for _, a := range m.buffers {
		b := a.Buffer
		want := b.Bytes()
		if recorded, changed := c.Expected.Buffers[b.Name]; changed {
			want = recorded.Base64
		}
		if result := launch.Compare(b.Type, m.Buffer(b).Bytes(), want, c.Expected.Tolerance[b.Name], 1); result.Differing > 0 {
			tb.Errorf("%s: %d elements differ, first %+v", b.Name, result.Differing, result.First[0])
		}
	}
	if want := c.Expected.Stdout; want != nil && !slices.Equal(sortedLines(string(m.Output())), sortedLines(*want)) {
		tb.Errorf("printed\n%s\nwant\n%s", m.Output(), *want)
	}
}

// Run under GOOS=js too, this shows that the browser computes the same bytes as a GPU.
func TestRecordedCases(t *testing.T) {
	for _, group := range []string{"instructions", "kernels", "tensor", "counters", "samples"} {
		t.Run(group, func(t *testing.T) {
			for _, c := range corpusCases(t, group) {
				t.Run(c.Name, func(t *testing.T) {
					c.Expected.Tolerance = nil
					c.check(t, c.start(t, Options{}))
				})
			}
		})
	}
}

func TestRecordedFaults(t *testing.T) {
	for _, c := range corpusCases(t, "faults") {
		t.Run(c.Name, func(t *testing.T) {
			m := c.start(t, Options{})
			if len(c.Expected.Findings) == 0 {
				c.check(t, m)
				return
			}
			want, fault := c.Expected.Findings[0], m.Finish()
			if needsChecker := want.Kind == "race" || want.Kind == "uninitialized" || c.Name == "barrier_in_divergent_branch"; needsChecker {
				if fault != nil {
					t.Fatal(fault.Message)
				}
			} else if fault == nil || fault.Kind != want.Kind || !slices.Contains(want.Lines, m.Module().Source.Line(fault.Span.Start)) {
				t.Fatalf("got %+v, want %+v", fault, want)
			} else {
				t.Log(fault.Message)
			}
		})
	}
}
