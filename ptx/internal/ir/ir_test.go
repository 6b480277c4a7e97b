package ir

import (
	"reflect"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
	"github.com/warpglass/warpglass/ptx/internal/text/source"
)

func decode(body string) *Function {
	text := ".version 9.0\n.target sm_90a\n.entry k() { .reg .b32 a, b, c; .reg .b64 w; .reg .pred p, q; .reg .v2 .b32 v;\n" + body + "\n}"
	m := syntax.Parse(source.Plain(text), &diagnostic.List{})[0]
	return NewModule(m).Decode(m.Functions[0])
}

func TestOpcodes(t *testing.T) {
	for text, want := range map[string][2]op.Code{
		"add.cc.u32":                 {op.Add, op.Add},
		"ld.global.nc.v4.f32":        {op.Ld, op.Ld},
		"barrier.cta.sync.aligned":   {op.BarSync, op.Barrier},
		"cp.async.bulk.commit_group": {op.CpAsyncBulkCommitGroup, op.Cp},
		"mbarrier.fancy.b64":         {op.Mbarrier, op.Mbarrier},
		"fancy.b32":                  {op.Unknown, op.Unknown},
	} {
		if f := NewForm(syntax.NewMnemonic(text)); f.Op != want[0] || f.Root != want[1] {
			t.Errorf("%s decodes as %q of %q, want %q", text, f.Op, f.Root, want)
		}
	}
	for _, family := range isa.Families() {
		for _, e := range family.Entries {
			if op.Named(e.DecodesAs).String() != e.DecodesAs {
				t.Errorf("%s has no opcode", e.Name)
			}
		}
	}
}

func TestModifiers(t *testing.T) {
	f := NewForm(syntax.NewMnemonic("ldmatrix.sync.aligned.m8n8.x4.fancy.shared::cta.b16"))
	want := []mod.Modifier{mod.Sync, mod.Aligned, mod.X4, mod.SharedCta}
	if !reflect.DeepEqual(f.Modifiers, want) || f.Shape != (Shape{8, 8, 0}) || f.Unknown != "fancy" || f.Space != syntax.Shared || f.Type() != syntax.B16 {
		t.Errorf("got %+v", f)
	}
}

func TestDefsAndUses(t *testing.T) {
	for statement, want := range map[string]string{
		"@p addc.cc.u32 a, b, 1;":                 "a carry < p b carry",
		"st.v2.u32 [w+4], {a, b};":                "< w a b",
		"atom.add.u32 a, [w], b;":                 "a < w b",
		"setp.lt.and.u32 p|q, a, b, !p;":          "p q < a b p",
		"mov.b32 v.x, a;":                         "v < v a",
		"mbarrier.arrive.shared.b64 _, [a];":      "< a",
		"shfl.sync.up.b32 a|p, b, 1, 0, c;":       "a p < b c",
		"bar.red.popc.u32 a, 0, p; bar.sync b;\n": "a < p",
	} {
		f := decode(statement)
		var got []string
		for _, reg := range f.Code[0].Defs {
			got = append(got, f.RegisterName(reg))
		}
		got = append(got, "<")
		for _, reg := range f.Code[0].Uses {
			got = append(got, f.RegisterName(reg))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", statement, got, want)
		}
	}
}

func TestSingleAssignment(t *testing.T) {
	s := decode(`mov.u32 a, 0;
again:
	add.cc.u32 a, a, 1;
	setp.lt.u32 p, a, 9;
	@p addc.u32 b, a, 0;
	@p bra again;
	mov.u32 c, b;`).SSA()
	const want = `block 0:
  a#5 = mov.u32
block 1:
  a#6 = phi a#5 a#8
  b#7 = phi b#2 b#12
  a#8 carry#9 = add[cc].u32 a#6
  p#10 = setp[lt].u32 a#8
  b#11 = addc.u32 p#10 a#8 carry#9
  b#12 = merge p#10 b#11 b#7
  bra p#10
block 2:
  c#14 = mov.u32 b#12
`
	if got := s.Print(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if s.Origin[14] != 12 || !reflect.DeepEqual(s.LiveWords(), []int{1, 2, 2, 2, 2, 0}) {
		t.Errorf("the copy comes from %d, and the live words are %v", s.Origin[14], s.LiveWords())
	}
}
