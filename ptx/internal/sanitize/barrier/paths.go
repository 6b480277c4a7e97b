package barrier

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// point is an instruction of a function.
type point struct {
	function *sim.Function
	pc       int32
}

func (p point) instruction() *syntax.Instruction { return &p.function.Code[p.pc] }

// aligned reports whether a barrier needs whole warps to execute the same instruction.
func (p point) aligned() bool {
	in := &p.function.Decoded.Code[p.pc]
	return in.Root == op.Bar || in.Has(mod.Aligned)
}

func (p point) block() int32 { return p.function.Graph.BlockOf[p.pc] }

func (p point) loop() int32 { return p.function.Graph.Blocks[p.block()].Loop }

// place is an instruction, and the kernel's own instruction that led to it.
type place struct{ inner, outer point }

func placeOf(x *sim.Exec) place {
	inner := point{x.Frame.Function, x.PC}
	outer := inner
	for f := x.Frame; f.Caller != nil; f = f.Caller {
		outer = point{f.Caller.Function, f.CallPC}
	}
	return place{inner, outer}
}

func (p place) inLoop() bool { return p.inner.loop() != cfg.None || p.outer.loop() != cfg.None }

// bearing is where a barrier lies as seen from another place.
type bearing uint8

const (
	behind        bearing = iota
	nextTimeRound         // of a loop around the barrier
	ahead
)

// paths holds, for some points, their bearing from the end of each block of their function.
type paths map[point][]bearing

func (p paths) between(from, to place) bearing {
	a, b := from.outer, to.outer
	if a == b || a.function != b.function {
		a, b = from.inner, to.inner
	}
	// Places in different functions of one call cannot be compared, so they count as in order.
	if a.function != b.function || a.block() == b.block() && a.pc < b.pc {
		return ahead
	}
	return p.bearings(b)[a.block()]
}

func (p paths) bearings(to point) []bearing {
	if p[to] == nil {
		p[to] = bearingsOf(to)
	}
	return p[to]
}

func bearingsOf(to point) []bearing {
	g, target := to.function.Graph, to.block()
	bearings := make([]bearing, len(g.Blocks))
	for _, mark := range []bearing{nextTimeRound, ahead} {
		for pending := []int32{target}; len(pending) > 0; {
			block := pending[len(pending)-1]
			pending = pending[:len(pending)-1]
			for _, edge := range g.Blocks[block].Preds {
				goesRound := edge.Back && g.InLoop(target, g.Blocks[block].Loop)
				if bearings[edge.From] < mark && (mark == nextTimeRound || !goesRound) {
					bearings[edge.From] = mark
					pending = append(pending, edge.From)
				}
			}
		}
	}
	return bearings
}
