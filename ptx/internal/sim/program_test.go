package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/ir"
)

// program is a small hand-written kernel with a buffer "out" of 64 zero words. Its body finds that
// buffer in %out, its %tid.x in %t, and the address of out[%tid.x] in %own.
type program struct {
	top, body        string // declarations and functions; the kernel's code
	threads, blocks  int    // zero for one
	fields           string // more of the launch file, each with a comma after it
	buffers          string // likewise
	options          Options
	withoutFastPaths bool
}

const (
	header    = ".version 8.7\n.target sm_90a\n.address_size 64\n"
	registers = ".reg .b32 %r<9>, %t; .reg .f32 %f<9>; .reg .b64 %out, %own, %d; .reg .pred %p;\n"
)

func (p program) start(t *testing.T) *Device {
	t.Helper()
	module := parseModule(t, header+p.top+"\n.visible .entry k(.param .u64 out) {\n"+registers+
		"ld.param.u64 %out, [out]; mov.u32 %t, %tid.x; mad.wide.u32 %own, %t, 4, %out;\n"+p.body+"\n}")
	lowered := NewProgram(ir.NewModule(module))
	lowered.withoutFastPaths = p.withoutFastPaths
	return load(t, lowered, fmt.Sprintf(`{"version": 1, "kernel": "k", "grid": [%d, 1, 1], "block": [%d, 1, 1], %s
		"buffers": {%s "out": {"type": "u32", "count": 64}}, "args": [{"buffer": "out"}]}`,
		cmp.Or(p.blocks, 1), cmp.Or(p.threads, 1), p.fields, p.buffers), p.options)
}

func (p program) run(t *testing.T) *Device {
	t.Helper()
	m := p.start(t)
	m.Finish()
	return m
}

func output(m *Device) (words []uint32) {
	out := m.buffers[slices.IndexFunc(m.buffers, func(a *Allocation) bool { return a.Name == "out" })]
	for word := range slices.Chunk(out.Bytes(), 4) {
		words = append(words, uint32(Get(word, 4)))
	}
	return words
}

// wantOutput finishes a run and checks the first words of its buffer "out".
func wantOutput(t *testing.T, m *Device, want ...uint32) {
	t.Helper()
	if fault := m.Finish(); fault != nil {
		t.Fatalf("line %d: %s", m.Module().Source.Line(fault.Span.Start), fault.Message)
	}
	if got := output(m)[:len(want)]; !slices.Equal(got, want) {
		t.Errorf("got  %#x\nwant %#x", got, want)
	}
}

func wantFault(t *testing.T, m *Device, kind FaultKind, words string) *Fault {
	t.Helper()
	fault := m.Finish()
	if fault == nil || fault.Kind != kind || !strings.Contains(fault.Message, words) {
		t.Fatalf("got %+v, want %s with %q", fault, kind, words)
	}
	return fault
}
