package buildlog

import (
	"fmt"
	"slices"
	"testing"
)

func changes(before, after string) []string {
	var list []string
	for _, c := range Compare(Read(before, 0), Read(after, 0)).Changes {
		list = append(list, fmt.Sprint(c.Verdict, " ", describe(c.Short, c.Kernel, c.Arch), " ", c.Figures))
	}
	return list
}

func TestCompare(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		want          []string
	}{
		"every verdict": {
			kernelLines("same", "sm_80", 20, 0) + kernelLines("up", "sm_80", 32, 0) + kernelLines("down", "sm_80", 30, 0) + kernelLines("old", "sm_80", 8, 0) + kernelLines("both", "sm_80", 30, 0),
			kernelLines("new", "sm_80", 9, 0) + kernelLines("down", "sm_80", 28, 0) + kernelLines("up", "sm_80", 64, 0) + kernelLines("same", "sm_80", 20, 0) + kernelLines("both", "sm_80", 24, 4),
			[]string{
				"worse up (sm_80) [{registers 32 64 8 12} {occupancy % 100 50 8 12}]",
				"mixed both (sm_80) [{registers 30 24 20 20} {spill stores 0 4 19 19} {spill loads 0 4 19 19} {stack frame 0 4 19 19}]",
				"better down (sm_80) [{registers 30 28 12 8}]",
				"appeared new (sm_80) [{registers 0 9 0 4} {shared memory 0 64 0 4}]",
				"went old (sm_80) [{registers 8 0 16 0} {shared memory 64 0 16 0}]",
			},
		},
		"a function in each of its kernels": {
			kernelLines("a", "sm_80", 20, 0) + frameLines("f", 8, 0, 0) + kernelLines("b", "sm_80", 20, 0) + frameLines("f", 16, 0, 0),
			kernelLines("b", "sm_80", 20, 0) + frameLines("f", 16, 0, 0) + kernelLines("a", "sm_80", 20, 0) + frameLines("f", 24, 0, 0),
			[]string{"worse f in a (sm_80) [{stack frame 8 24 6 12}]"},
		},
		"another architecture": {
			kernelLines("k", "sm_70", 20, 0) + kernelLines("k", "sm_80", 22, 0),
			kernelLines("k", "sm_80", 22, 0) + kernelLines("k", "sm_90", 24, 0),
			[]string{"worse k (sm_70 → sm_90) [{registers 20 24 4 8}]"},
		},
		"a parameter more": {
			kernelLines("_Z1kPf", "sm_80", 20, 0) + kernelLines("_Z1gPf", "sm_80", 20, 0),
			kernelLines("_Z1gPf", "sm_80", 20, 0) + kernelLines("_Z1kPfi", "sm_80", 20, 4),
			[]string{"worse k (sm_80) [{spill stores 0 4 3 7} {spill loads 0 4 3 7} {stack frame 0 4 3 7}]"},
		},
		"a static function's hash": {
			kernelLines("_ZN36_GLOBAL__N__1a2b3c4d_4_k_cu_0badf00d1kEv", "sm_80", 20, 0),
			kernelLines("_ZN36_GLOBAL__N__99887766_4_k_cu_12abcdef1kEv", "sm_80", 20, 0), nil,
		},
	} {
		if got := changes(c.before, c.after); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestCheck(t *testing.T) {
	text := kernelLines("k", "sm_80", 32, 0) + frameLines("f", 100, 8, 12)
	for name, c := range map[string]struct {
		log    string
		limits Limits
		want   []string
	}{
		"at the limits":    {text, Limits{Registers: new(32), Spills: new(12), Stack: new(100)}, nil},
		"registers":        {text, Limits{Registers: new(31)}, []string{"4 k (sm_80) has 32 registers; the limit is 31."}},
		"no spills":        {text, Limits{Spills: new(0)}, []string{"6 f in k (sm_80) has 12 bytes of spills; the limit is 0."}},
		"stack":            {text, Limits{Stack: new(99)}, []string{"6 f in k (sm_80) has 100 bytes of stack; the limit is 99."}},
		"nothing to check": {"make: done\n", Limits{Spills: new(0)}, []string{"0 The log has no figures for spills to check. Build with nvcc -Xptxas -v."}},
		"better":           {text, Limits{Baseline: Read(kernelLines("k", "sm_80", 40, 0)+frameLines("f", 100, 8, 12), 0)}, nil},
		"worse": {text, Limits{Baseline: Read(kernelLines("k", "sm_80", 30, 0), 0)}, []string{
			"1 k (sm_80): registers went from 30 to 32.", "5 f in k (sm_80) is new and has 8 bytes of spill stores.",
		}},
		"empty baseline": {text, Limits{Baseline: Read("", 0)}, []string{"0 The baseline has no kernels to compare. Build with nvcc -Xptxas -v."}},
	} {
		var got []string
		for _, b := range Check(Read(c.log, 0), c.limits) {
			got = append(got, fmt.Sprint(b.Line, " ", b.Message))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSummary(t *testing.T) {
	s := Summarize(Read(kernelLines("a", "sm_80", 64, 0)+frameLines("f", 16, 8, 8)+frameLines("arrays", 900, 0, 0)+
		kernelLines("b", "sm_80", 20, 0)+frameLines("f", 48, 40, 44), 0))
	want := []string{
		"One function spills registers: f, with 40 bytes of stores and 44 of loads.",
		"The largest stack frame is that of arrays, 900 bytes per thread. Most of it is not spills but local arrays or call arguments.",
		"With blocks of 256 threads, occupancy is limited by registers for 1 kernel, full for 1 kernel.",
	}
	if !slices.Equal(s.Findings, want) || s.Kernels != 2 || s.Functions != 3 || s.Heaviest[0].Kernel != "b" {
		t.Errorf("got %+v", s)
	}
}
