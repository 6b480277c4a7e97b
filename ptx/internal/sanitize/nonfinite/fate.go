package nonfinite

// Compilers and the math library compute both sides of "x > 0 ? sqrt(x) : 0" and then choose, and a sigmoid
// lets its exponential overflow only to divide by it. Neither is a mistake, so a number's uses are looked at
// before it is reported. They are followed within its block, where each is sure to be executed.

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// fate is where all that is computed from a result ends.
type fate struct {
	choices   []side
	divisor   bool // it is an exponential, and goes into one
	elsewhere bool
}

// side is one of the two values that a selp chooses from.
type side struct {
	pc    int32
	first bool
}

// choice is a side in one thread.
type choice struct {
	side
	frame *sim.Frame
	lane  int
}

// held is a finding that waits for a choice.
type held struct {
	isNaN  bool
	finish func() *finding.Finding
}

// follow makes a finding of the running instruction's result, unless that is harmless or may yet be thrown away.
func (c *Checker) follow(x *sim.Exec, lane int, isNaN bool, finish func() *finding.Finding) {
	f, known := c.fates[x.Decoded()]
	if !known {
		f = fateOf(x.Frame.Function.Decoded, x.PC)
		c.fates[x.Decoded()] = f
	}
	if c.First == nil && (f.elsewhere || f.divisor && isNaN) {
		c.First = finish()
	}
	for _, s := range f.choices {
		if _, earlier := c.held[choice{s, x.Frame, lane}]; !earlier {
			c.held[choice{s, x.Frame, lane}] = held{isNaN, finish}
		}
	}
}

// choose lets a selp pass on or throw away what waits for it.
func (c *Checker) choose(x *sim.Exec, mask uint32) {
	predicate := &x.Decoded().Operands[3]
	for ; mask != 0; mask &= mask - 1 {
		lane := sim.FirstLane(mask)
		first := (x.Read(predicate, syntax.Pred, lane) != 0) != predicate.Not
		chosen := choice{side{x.PC, first}, x.Frame, lane}
		if h, waits := c.held[chosen]; waits {
			c.follow(x, lane, h.isNaN, h.finish)
		}
		delete(c.held, chosen)
		delete(c.held, choice{side{x.PC, !first}, x.Frame, lane})
	}
}

func fateOf(fn *ir.Function, pc int32) (f fate) {
	const most = 100 // values to follow
	ssa := fn.SSA()
	if ssa == nil || ssa.Head[pc] == ir.None || !alu.Handles(fn.Code[pc].Op) {
		return fate{elsewhere: true}
	}
	isPower := func(value int32) bool {
		at := ssa.Values[value].Instr
		return at != ir.None && fn.Code[at].Op == op.Ex2
	}
	values := []int32{ssa.Head[pc]}
	exponential := isPower(values[0]) || slices.ContainsFunc(ssa.Values[values[0]].Args, isPower)
	for i := 0; i < len(values); i++ {
		f.elsewhere = f.elsewhere || len(ssa.Users[values[i]]) == 0
		for _, user := range ssa.Users[values[i]] {
			use := &ssa.Values[user]
			if use.Instr == ir.None || use.Block != ssa.Values[values[0]].Block || len(values) > most {
				return fate{elsewhere: true}
			}
			in := &fn.Code[use.Instr]
			reads := func(operand int) bool { return ssa.Read(user, &in.Operands[operand]) == values[i] }
			switch {
			case !alu.Handles(in.Op) || in.Guard != nil || len(in.Operands) < 2:
				return fate{elsewhere: true}
			case in.Op == op.Selp && len(in.Operands) == 4:
				for _, operand := range []int{1, 2} {
					if reads(operand) {
						f.choices = append(f.choices, side{use.Instr, operand == 1})
					}
				}
			case exponential && (in.Op == op.Rcp || in.Op == op.Div && !reads(1)):
				f.divisor = true
			case !slices.Contains(values, user):
				values = append(values, user)
			}
		}
	}
	return f
}
