package sim

import (
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// unrecorded names what a form has that only Blackwell runs, and that no recording therefore confirms, or returns "".
func unrecorded(f *ir.Form) string {
	modifier := f.OneOf(mod.BlockScale, mod.KindF8f6f4, mod.Rs, mod.ScaledN2Ue8m0, mod.CpMask,
		mod.TileGather4, mod.TileScatter4, mod.Im2colW, mod.Im2colW128, mod.CtaGroup1, mod.CtaGroup2, mod.B8x16)
	switch {
	case f.Root.In(op.Tcgen05, op.Clusterlaunchcontrol):
		return f.Root.String()
	case f.Op == op.StBulk:
		return f.Op.String()
	case modifier != mod.None:
		return "." + modifier.String()
	case f.Op.In(op.StAsync, op.RedAsync) && f.Has(mod.Release):
		return ".release"
	}
	for _, t := range f.Types {
		if slices.Contains([]syntax.Type{syntax.F32x2, syntax.E2M1x2, syntax.E2M3x2, syntax.E3M2x2, syntax.UE8M0x2, syntax.S2F6x2}, t) ||
			t == syntax.B8 && f.Root.In(op.Ldmatrix, op.Stmatrix) || t == syntax.F32 && f.Root == op.Redux {
			return "." + t.String()
		}
	}
	return ""
}

// noteUnrecorded adds the instructions of a function that no recording confirms.
func (r *reach) noteUnrecorded(fn *ir.Function) {
	for _, in := range fn.Code {
		if name := unrecorded(in.Form); name != "" {
			if name[0] == '.' {
				name = in.Op.String() + " with " + name
			}
			if !slices.Contains(r.unrecorded, name) {
				r.unrecorded = append(r.unrecorded, name)
			}
		}
	}
}

func (r *reach) caveats() []string {
	if len(r.unrecorded) == 0 {
		return nil
	}
	return []string{"the results of " + strings.Join(r.unrecorded, ", ") + " rest on NVIDIA's text, not on a recording of a Blackwell GPU"}
}
