package validate

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/testkit/ptxastest"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
)

// fragments are keyed by what should be inferred for them.
var fragments = map[string]string{
	"8.0 sm_80 (u64 in_rd1, f32 in_f2) f32 %f1, b64 %rd1, f32 %f2, b1 %p1": `
		ld.global.f32 %f1, [%rd1]; add.f32 %f1, %f1, %f2; setp.gt.f32 %p1, %f1, 0.0; @%p1 bra ELSEWHERE; st.global.f32 [%rd1], %f1;`,
	"8.0 sm_80 (u32 k_param_0, b8 k_param_1) b64 %rd1, b32 %r1, b32 %r2; shared tile": `
		ld.param.u64 %rd1, [k_param_1+8]; ld.param.u32 %r1, [k_param_0]; mov.u32 %r2, tile; st.shared.u8 [%r2], %r1;`,
	"8.0 sm_80 (u32 in_b, u32 in_c) b32 a, b32 b, b32 c": "add.s32 a, b, c;",
	"8.0 sm_90a ()":                 "wgmma.fence.sync.aligned;",
	"8.0 sm_90 () b32 %r1":          "mov.u32 %r1, %cluster_ctarank;",
	"8.0 sm_62 (u32 in_r1) b32 %r1": "shfl.down.b32 %r1, %r1, 1, 31;",
	"8.0 sm_80 (u64 p) b64 %rd1, b64 %rd2; const weights": `.visible .entry k(.param .u64 p) {
		mov.u64 %rd1, weights; cvta.const.u64 %rd2, %rd1; { st.param.b64 [param0], %rd2; call.uni helper, (param0); } }`,
}

func inferred(m *syntax.Module) string {
	f := m.Functions[0]
	var params, registers []string
	for _, v := range f.Params {
		params = append(params, v.Type.String()+" "+v.Name)
	}
	for _, r := range f.Registers {
		registers = append(registers, strings.Replace(r.Decl.Type.String(), "pred", "b1", 1)+" "+r.Name)
	}
	text := fmt.Sprintf("%s %s (%s) %s", m.Version, m.Arch(), strings.Join(params, ", "), strings.Join(registers, ", "))
	for _, v := range m.Variables {
		text += fmt.Sprintf("; %s %s", v.Space, v.Name)
	}
	return strings.TrimSpace(text)
}

func TestFragmentsAreCompletedWithANote(t *testing.T) {
	for want, text := range fragments {
		modules, _, list := read(text)
		if len(list.Items) != 1 || list.Items[0].Severity != diagnostic.Note {
			t.Errorf("%s: %v", text, list.Items)
		}
		if got := inferred(modules[0]); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestFragmentsStillHaveMistakes(t *testing.T) {
	for _, text := range []string{
		"sqrt.f32 %f1, %f2;",
		"add.s32 %r1, %r2, 1; add.s64 %rd1, %r1, 1;",
		".entry k() { .reg .b32 %r<2>; mov.b32 %r2, 0; }",
		".entry k() { bra NOWHERE; }",
	} {
		if len(errorsByLine(text)) != 1 {
			t.Errorf("%s: got %v", text, errorsByLine(text))
		}
	}
}

// Compiler Explorer's filter drops directives but for those of a function's header.
func TestFilteredListingsGetTheirRegistersBack(t *testing.T) {
	filtered := regexp.MustCompile(`(?m)^\s*\.(version|target|address_size|reg|local|shared|const|global|loc|file)\b.*$|^\s*\.param.*;$`)
	for _, module := range ptxastest.Modules(t) {
		whole, _, _ := read(module.Text)
		modules, _, list := read(filtered.ReplaceAllString(module.Text, ""))
		if list.HasErrors() {
			t.Errorf("%s: %v", module.Name, list.Items)
		}
		for _, f := range whole[0].Functions {
			bits := map[string]int{}
			for _, r := range modules[0].Function(f.Name).Registers {
				bits[r.Name] = r.Decl.Type.Bits()
			}
			for _, r := range f.Registers {
				if bits[r.Name] != r.Decl.Type.Bits() {
					t.Errorf("%s: %s has %d bits, not %d", module.Name, r.Name, r.Decl.Type.Bits(), bits[r.Name])
				}
			}
		}
	}
}
