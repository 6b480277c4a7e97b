package pseudocode

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var programs = flag.Int("programs", 300, "how many random programs to hold the analyses to")

// In these, # is a register, ^ a small number, ~ a label and ? a predicate.
var (
	randomSteps = []string{
		"mov.u32 #, ^;", "mov.u32 #, ^;", "mov.u32 #, #;", "add.s32 #, #, ^;", "add.s32 #, #, 1;", "add.s32 #, #, #;", "sub.s32 #, #, #;",
		"mul.lo.s32 #, #, ^;", "mad.lo.s32 #, #, %r1, #;", "and.b32 #, #, ^;", "or.b32 #, #, ^;", "xor.b32 #, #, ^;", "shl.b32 #, #, ^;",
		"shr.u32 #, #, ^;", "shr.s32 #, #, ^;", "min.s32 #, #, ^;", "selp.b32 #, #, #, ?;", "@? mov.u32 #, ^;", "@!? add.s32 #, #, 32;",
		"mov.u32 #, %tid.x;", "mov.u32 #, %tid.y;", "mov.u32 #, %ctaid.x;", "mov.u32 #, %r1;", "setp.lt.s32 ?, #, #;", "setp.ne.s32 ?, #, ^;",
		"mul.wide.s32 %rd2, #, 4; add.s64 %rd3, %rd1, %rd2; ld.global.u32 #, [%rd3+65536];",
		"bfi.b32 #, #, #, 5, 3;", "bfi.b32 #, #, #, 0, 5;", "bfi.b32 #, #, #, 6, 26;", "bfe.u32 #, #, 2, 4;", "div.u32 #, #, 64;", "rem.u32 #, #, 32;", "mul24.lo.s32 #, #, ^;",
		"shr.s32 %r8, %r2, 31; shr.u32 %r9, %r8, 27; add.s32 %r9, %r9, %r2; shr.s32 #, %r9, 5;",
		"activemask.b32 %r9; vote.sync.any.pred ?, ?, %r9;",
	}
	randomEndings = []string{
		"", "@? bra ~;", "@!? bra ~;", "@? ret;", "setp.lt.s32 %p3, #, ^; @%p3 bra ~;", "setp.gt.u32 %p3, #, ^; @%p3 bra ~;",
		"setp.eq.s32 %p3, #, #; @%p3 bra ~;", "setp.ge.s32 %p3, #, #; @%p3 bra ~; bra ~;",
	}
)

// randomProgram has jumps from anywhere to anywhere, so its loops overlap and have several ways in and out.
func randomProgram(random *rand.Rand) string {
	blocks := 3 + random.IntN(8)
	shape := "mov.u32 %r2, %tid.x; mov.u32 %r3, 0; mov.u32 %r4, 1; mov.u32 %r5, %r1; setp.lt.s32 %p1, %r2, 5; setp.lt.s32 %p2, %r1, 5;\n"
	for block := range blocks {
		shape += fmt.Sprintf("L%d:\n", block)
		for range random.IntN(4) {
			shape += randomSteps[random.IntN(len(randomSteps))] + "\n"
		}
		shape += randomEndings[random.IntN(len(randomEndings))] + "\n"
	}
	var body strings.Builder
	for _, c := range shape {
		switch c {
		case '#':
			fmt.Fprintf(&body, "%%r%d", 2+random.IntN(4))
		case '^':
			fmt.Fprint(&body, []int{0, 1, 2, 3, 4, 5, 31, 32, 64, -1, -32}[random.IntN(11)])
		case '~':
			fmt.Fprint(&body, "L", random.IntN(blocks))
		case '?':
			fmt.Fprintf(&body, "%%p%d", 1+random.IntN(2))
		default:
			body.WriteRune(c)
		}
	}
	return kernel(body.String())
}

func TestRandomProgramsAgainstSimulator(t *testing.T) {
	total := tally{wild: true}
	for seed := range uint64(*programs) {
		random := rand.New(rand.NewPCG(seed, 6))
		text := randomProgram(random)
		launch := fmt.Sprintf(`{"version": 1, "kernel": "k", "grid": [2], "block": %s, "args": [{"buffer": "data"}, {"s32": %d}],
			"buffers": {"data": {"type": "s32", "count": 32768, "sequence": {"start": -16384, "step": 1}}}}`,
			[]string{"[64]", "[32, 2]", "[8, 5]"}[random.IntN(3)], random.IntN(40))
		if watch(t, &total, []byte(text), []byte(launch), false); t.Failed() {
			t.Fatalf("seed %d, %s:\n%s", seed, launch, text)
		}
	}
	if total.calledUniform < *programs/2 {
		t.Errorf("too few branches were called uniform to prove anything: %+v", total)
	}
}

// kernel wraps a body, with a pointer in %rd1, a number in %r1, and the labels TOP and DONE around it.
func kernel(body string) string {
	return `.version 8.7
.target sm_90a
.address_size 64
.visible .entry k(.param .u64 k_param_0, .param .u32 k_param_1) {
.reg .pred %p<9>; .reg .b32 %r<40>; .reg .b64 %rd<20>; .reg .f32 %f<20>; .reg .f64 %fd<9>;
.shared .align 16 .b8 tile[16384];
ld.param.u64 %rd1, [k_param_0]; ld.param.u32 %r1, [k_param_1];
TOP:
` + body + "\nDONE:\nret;\n}\n"
}
