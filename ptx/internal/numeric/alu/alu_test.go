package alu

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
	"github.com/warpglass/warpglass/ptx/internal/text/source"
)

// Package sim checks every form that an H100 has against recordings. These tests are for the
// interface, for later GPUs' forms, and for instructions that make no sense.

func parse(t testing.TB, statement string) *ir.Instruction {
	t.Helper()
	text := ".version 9.0\n.target sm_100a\n.entry k() { .reg .b32 r; .reg .b64 w; .reg .b16 h; .reg .pred p;\n" + statement + ";\n}"
	m := syntax.Parse(source.Plain(text), &diagnostic.List{})[0]
	code := ir.NewModule(m).Decode(m.Functions[0]).Code
	if len(code) != 1 {
		t.Fatalf("%s does not parse", statement)
	}
	return &code[0]
}

func TestResults(t *testing.T) {
	const one, two, three, minusFour = 0x3f800000, 0x40000000, 0x40400000, 0xc0800000
	for statement, c := range map[string][2]Values{
		"add.cc.u32 r, r, r":                   {{0xffffffff, 2}, {1, 1}},
		"madc.hi.u32 r, r, r, r":               {{1 << 31, 4, 5, 1}, {8}},
		"cvt.s8.s16 w, r":                      {{0xabcd0080}, {0xffffffffffffff80}},
		"setp.lt.and.s32 p|p, r, r, !p":        {{0xffffffff, 0, 0}, {1, 0}},
		"mov.b64 {h, h, h, h}, w":              {{0x0004000300020001}, {1, 2, 3, 4}},
		"lop3.or.b32 r|p, r, r, r, 0x80, p":    {{6, 3, 7, 0}, {2, 1}},
		"mad.f32 r, r, r, r":                   {{two, three, minusFour}, {two}},
		"max.abs.f32 r, r, r, r":               {{one, two, minusFour}, {0x40800000}},
		"fma.rz.f32x2 w, w, w, w":              {{one<<32 | two, one<<32 | three, two<<32 | minusFour}, {three<<32 | two}},
		"fma.rn.f32.f16 r, h, h, r":            {{0x4000, 0x4200, minusFour}, {two}},
		"sub.f32.bf16 r, h, r":                 {{0x4040, one}, {two}},
		"cvt.rn.satfinite.e2m1x2.f32 h, r, r":  {{0x42000000, 0xbe800001}, {0x79}},
		"cvt.rn.satfinite.e3m2x2.f32 h, r, r":  {{0x7fc00000, minusFour}, {0x1f34}},
		"cvt.rn.f16x2.e2m3x2 r, h":             {{0x1f21}, {0x4780b000}},
		"cvt.rp.satfinite.ue8m0x2.f32 h, r, r": {{three, 0x7f800000}, {0x81fe}},
		"cvt.rn.bf16x2.ue8m0x2 r, h":           {{0x8000}, {0x40000040}},
		"cvt.rn.satfinite.e4m3x2.bf16x2 h, r":  {{0x7f803f80}, {0x7e38}},
		"cvt.rz.satfinite.relu.tf32.f32 r, r":  {{0x7f800000}, {0x7f7fe000}},
		"vadd.u32.u32.u32 r.b1, r.h1, r.b0, r": {{0x00010000, 0x102, 0xaaaaaaaa}, {0xaaaa03aa}},
		"vsub4.s32.u32.u32.add r.b20, r, r, r": {{0x01020304, 0x04030201, 10}, {12}},
	} {
		op, err := Decode(parse(t, statement))
		if err != nil {
			t.Error(err)
		} else if got := op.Eval(c[0]); got != c[1] {
			t.Errorf("%s on %#x = %#x, want %#x", statement, c[0], got, c[1])
		}
	}
}

func TestEvalAllocatesNothing(t *testing.T) {
	for _, statement := range []string{"sub.u32 r, r, r", "sub.cc.u32 r, r, r"} {
		decoded, _ := Decode(parse(t, statement))
		var got Values
		if allocations := testing.AllocsPerRun(5, func() { got = decoded.Eval(Values{5, 1}) }); got[0] != 4 || allocations != 0 {
			t.Errorf("%s gave %v with %v allocations", statement, got, allocations)
		}
	}
}

func TestRefusalsSayWhy(t *testing.T) {
	for statement, want := range map[string]string{
		"add.fancy.s32 r, r, r":           "add.fancy.s32 is not simulated: the modifier .fancy",
		"add.s32 r, r":                    "takes 3 operands, not 2",
		"mul.s32 r, r, r":                 "such as .lo",
		"neg r, r":                        "type is missing",
		"cvt.rs.e2m1x4.f32 r, r, r, r":    "random bits",
		"mov.b32 r, {h, h, h}":            "3 parts",
		"and.b32 r, [w], r":               "single values",
		"vadd2.u32.u32.u32 r, r.h7, r, r": "out of range",
	} {
		if _, err := Decode(parse(t, statement)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", statement, err, want)
		}
	}
	if _, err := Decode(parse(t, "ld.u32 r, [w]")); !errors.Is(err, ErrNotArithmetic) {
		t.Errorf("ld: got %v", err)
	}
}

func TestNonsenseIsRefusedOrRuns(t *testing.T) {
	modifiers := strings.Fields("lo hi wide sat cc rn rzi ftz relu approx pack clamp l lt and add abs satfinite rna finite")
	operands := strings.Fields("r r r r w h p 7 p|p {r,r} {h,h,h,h} r.b1 r.h10 _")
	r, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for _, opcode := range isa.Opcodes() {
		for i := 0; i < 600 && Handles(op.Named(opcode)); i++ {
			statement := opcode
			for range r.IntN(3) {
				statement += "." + modifiers[r.IntN(len(modifiers))]
			}
			for range max(r.IntN(4), r.IntN(2)) {
				statement += "." + syntax.Type(1+r.IntN(int(syntax.SurfRef))).String()
			}
			for i := range 1 + r.IntN(5) {
				statement += [...]string{" ", ", "}[min(i, 1)] + operands[r.IntN(len(operands))]
			}
			if op, err := Decode(parse(t, statement)); err == nil {
				accepted++
				op.Eval(Values{r.Uint64(), r.Uint64() >> r.IntN(64), r.Uint64N(2) << 40, r.Uint64()})
			}
		}
	}
	if accepted < 100 {
		t.Errorf("only %d instructions ran", accepted)
	}
}

func TestCombiners(t *testing.T) {
	for text, c := range map[string][4]uint64{
		"atom.inc.u32":               {5, 5, 0, 0},
		"atom.dec.u32":               {0, 5, 0, 5},
		"atom.cas.b32":               {5, 5, 9, 9},
		"atom.min.s64":               {1, 1 << 63, 0, 1 << 63},
		"red.add.f32":                {1, 1, 0, 0},
		"red.v2.max.noftz.bf16x2":    {0x3f80c000, 0x4000c080, 0, 0x4000c000},
		"redux.sync.max.abs.NaN.f32": {0xc0000000, 0x3f800000, 0, 0x40000000},
	} {
		combine, err := Combiner(ir.NewForm(syntax.NewMnemonic(text)), true)
		if err != nil {
			t.Error(err)
		} else if got := combine(c[0], c[1], c[2]); got != c[3] {
			t.Errorf("%s on %#x = %#x, want %#x", text, c[:3], got, c[3])
		}
	}
}
