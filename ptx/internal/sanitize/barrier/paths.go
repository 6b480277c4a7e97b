package barrier

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// point is an instruction of a function.
type point struct {
	function *sim.Function
	pc       int32
}

func (p point) instruction() *syntax.Instruction { return &p.function.Code[p.pc] }

func (p point) decoded() *ir.Instruction { return &p.function.Decoded.Code[p.pc] }

// aligned reports whether a barrier needs whole warps to execute the same instruction.
func (p point) aligned() bool { return p.decoded().Root == op.Bar || p.decoded().Has(mod.Aligned) }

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

// mayStoreConstant reports whether a store's value is a constant on one of the ways that meet before it.
func (p point) mayStoreConstant() bool {
	fn := p.function.Decoded
	ssa := fn.SSA()
	if ssa == nil || p.decoded().Op != op.St {
		return false
	}
	v := ssa.Read(ssa.Head[p.pc], &p.decoded().Operands[1])
	return v != ir.None && slices.ContainsFunc(ssa.Values[v].Args, func(arg int32) bool {
		from := &ssa.Values[ssa.Origin[arg]]
		return from.Kind == ir.HeadValue && fn.Code[from.Instr].Op == op.Mov && len(from.Args) == 0
	})
}

// rejoins reports whether a write is in code that follows a barrier too, as the source has it. A compiler
// may copy such code into both branches. It may also merge the branches' last writes into one, which
// then has the line of one branch.
func (c *checker) rejoins(barrier, write place) bool {
	if answer, known := c.rejoined[[2]place{barrier, write}]; known {
		return answer
	}
	follows, fn := c.between(barrier, write) != behind, write.outer.function
	afterBarrier := func(p point) bool { return fn.Graph.Dom.Dominates(barrier.outer.block(), p.block()) }
	var copied, withBarrier, roundBarrier bool
	for pc := range fn.Code {
		p := point{fn, int32(pc)}
		if fn != barrier.outer.function || p.block() == write.outer.block() || !finding.SameLine(p.instruction(), write.outer.instruction()) {
			continue
		}
		there := place{p, p}
		reached, leadsToWrite := c.between(barrier, there) != behind, c.between(there, write) == ahead
		copied = copied || reached && p.decoded().Op == write.outer.decoded().Op
		withBarrier = withBarrier || leadsToWrite && reached && afterBarrier(p) && !afterBarrier(write.outer)
		roundBarrier = roundBarrier || leadsToWrite && !reached && c.between(there, barrier) == behind
	}
	merged := withBarrier != roundBarrier && (roundBarrier || write.outer.mayStoreConstant()) && !finding.SameLine(barrier.outer.instruction(), write.outer.instruction())
	c.rejoined[[2]place{barrier, write}] = copied || follows && !merged
	return copied || follows && !merged
}
