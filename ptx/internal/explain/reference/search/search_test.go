package search

import (
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/explain"
	"github.com/warpglass/warpglass/ptx/internal/explain/reference"
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
)

func TestSearch(t *testing.T) {
	for query, want := range map[string]string{
		"popc":                 "popc",
		"LD.global.nc.v2.f32 ": "ld.global.nc",
		"square root":          "sqrt",
		".shiftamt":            "bfind",
		"fma bf16":             "fma",
		"shfl.sync.bf":         "shfl.sync",
		"red":                  "red",

		"  @!%p1 bra $L__BB0_2;": "bra",
		"ret;":                   "ret",
		"42\tL1: @%p ld.global.nc.f32 %f1, [%rd4+8]; // add": "ld.global.nc",
		"+ shfl.sync.down.b32 %r1|%p1, %r2, 16, 31, -1":      "shfl.sync",
		`asm volatile("ex2.approx.f32 %0, %1;" : "=f"(y));`:  "ex2",
		"__syncthreads":           "bar.sync",
		"syncthreads()":           "bar.sync",
		"atomicAdd(&sum[i], 1);":  "atom",
		"atomicadd":               "atom",
		"__shfl_down_sync":        "shfl.sync",
		"__popcll":                "popc",
		"__expf":                  "ex2",
		"wmma::mma_sync(c, a, b)": "wmma.load",
	} {
		if found := For(query).Families; len(found) == 0 || found[0].Instructions[0].Name != want {
			t.Errorf("%q does not find %s first", query, want)
		}
	}
	if found := For("no such thing"); found.Terms != nil || found.Families != nil {
		t.Errorf("found %v", found)
	}
}

func TestSearchExplainsOtherWords(t *testing.T) {
	for query, want := range map[string]string{
		"%tid":                           "%tid: this thread's index in its block (threadIdx)",
		"ctaid.y":                        "%ctaid: this block's index",
		"%lanemask":                      "%lanemask_lt: ",
		"%envreg3":                       "%envreg3: ",
		"mov.u32 %r1, %ntid.x;":          "%ntid: ",
		"@%p1 add.s32 %r1, %r2, 4":       "This line: if %p1 is true, add",
		".maxntid 256, 1, 1":             ".maxntid: a block has at most X×Y×Z threads",
		"minnctapersm":                   ".minnctapersm: ",
		".shared .align 4 .b8 tile[64];": ".shared: a state space",
		".visible .entry k(":             ".entry: a kernel",
		"threadIdx.x":                    "threadIdx: in CUDA: read from %tid",
		"__launch_bounds__(256)":         "__launch_bounds__: in CUDA: becomes .maxntid",
	} {
		terms := For(query).Terms
		if !slices.ContainsFunc(terms, func(d explain.Detail) bool { return strings.HasPrefix(d.Term+": "+d.Text, want) }) {
			t.Errorf("%q finds %v, want %q", query, terms, want)
		}
	}
}

func TestTheGlossaryMentionsRealInstructions(t *testing.T) {
	for _, term := range explain.Glossary() {
		for i, part := range strings.Split(term.Text, "`") {
			if i%2 == 1 && reference.Select(part, func(e *isa.Entry) bool { return compilesTo(part, e) }) == nil {
				t.Errorf("%s: there is no %s", term.Term, part)
			}
		}
	}
}

func TestFormsReadLikeTheManual(t *testing.T) {
	form := For("mbarrier.test_wait").Families[0].Instructions[0].Forms[0]
	if form.Syntax != "mbarrier.test_wait{.acquire|relaxed.cta|cluster}{.shared|shared::cta}.b64 done, [barrier], state" ||
		form.Since != "PTX 7.0, sm_80" || !slices.Contains(form.Later, ".relaxed: PTX 8.6, sm_90") {
		t.Errorf("got %+v", form)
	}
}

func TestEveryInstructionIsDescribed(t *testing.T) {
	for _, family := range For("").Families {
		for _, in := range family.Instructions {
			if !strings.HasSuffix(in.Summary, ".") || len(in.Forms) == 0 || strings.HasSuffix(in.URL, "#") {
				t.Errorf("%+v", in)
			}
		}
	}
}
