package ir

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// endsStretch reports whether the machine code branches at an instruction, mostly to a routine of ptxas's own.
func (in *Instruction) endsStretch() bool {
	switch in.Op {
	case op.Div, op.Rem, op.Rcp, op.Sqrt, op.Rsqrt:
		if in.Type().Bits() == 64 {
			return !in.Has(mod.Approx) || !in.Has(mod.Ftz)
		}
		return in.Has(mod.Rn, mod.Rz, mod.Rm, mod.Rp)
	case op.Membar, op.Fence:
		return !in.Has(mod.Proxy, mod.MbarrierInit)
	}
	return in.Op == op.Call
}

// stretches numbers the basic blocks as ptxas sees them.
func (f *Function) stretches() []int32 {
	g := f.Graph
	stretch, last, count := make([]int32, len(f.Code)), make([]int32, len(g.Blocks)), int32(0)
	for _, block := range g.Order {
		b := &g.Blocks[block]
		count++
		last[block] = count
		if from := g.Dom.Parent[block]; from != None && g.Blocks[from].Leaves == cfg.Stays &&
			!slices.ContainsFunc(g.Blocks[from].Succs, func(e cfg.Edge) bool { return e.To != block }) &&
			!slices.ContainsFunc(b.Preds, func(e cfg.Edge) bool { return e.From != from && g.Blocks[e.From].Reachable }) {
			last[block] = last[from]
		}
		for i := b.Start; i < b.End; i++ {
			if stretch[i] = last[block]; f.Code[i].endsStretch() {
				count++
				last[block] = count
			}
		}
	}
	return stretch
}
