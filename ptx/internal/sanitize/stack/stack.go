// Package stack finds accesses that leave one local array for its neighbour.
//
// nvcc and clang put all of a function's local variables into one, the depot, so the simulator sees
// only what leaves that. But they take each variable's address with an instruction of its own, and
// lay the depot out after they have optimised, so no correct pointer ever crosses into another.
package stack

import (
	"fmt"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

type checker struct {
	log   *finding.Log
	slots map[*sim.Function]*Slots
}

// Observer returns a checker that reports to a log.
func Observer(log *finding.Log) *sim.Observer {
	c := &checker{log, map[*sim.Function]*Slots{}}
	return &sim.Observer{Access: c.access}
}

func (c *checker) access(x *sim.Exec, a *sim.Access) {
	if a.Allocation.Space != syntax.Local {
		return
	}
	fn, in := x.Frame.Function, x.Instruction()
	if c.slots[fn] == nil {
		c.slots[fn] = SlotsOf(fn.Decoded)
		if c.slots[fn].tooLarge {
			c.log.Note(syntax.Shorten(fn.Name) + " is too large to check its local arrays for overruns.")
		}
	}
	for i := range in.Operands {
		if in.Operands[i].Kind != syntax.Address {
			continue
		}
		if start, end, known := c.slots[fn].Of(x.PC, &in.Operands[i]); known {
			c.check(x, a, start, end)
		}
	}
}

func (c *checker) check(x *sim.Exec, a *sim.Access, start, end int64) {
	if end < 0 {
		end = int64(a.Allocation.Size)
	}
	for rest := a.Mask; rest != 0; rest &= rest - 1 {
		offset := int64(a.Offsets[sim.FirstLane(rest)])
		if start <= offset && offset < end {
			continue
		}
		at := finding.Now(x, sim.FirstLane(rest))
		c.log.Report(string(sim.OutOfBounds), a.Allocation.Name, at, finding.Event{}, func() string {
			verb, size := "writes", int64(max(at.Instruction.Type().Bytes(), 1))
			if a.Kind == sim.Load {
				verb = "reads"
			}
			return fmt.Sprintf("%s %s element %d of a local array with room for %d at %s, which is part of another local variable",
				c.log.Who(at), verb, (offset-start)/size, (end-start)/size, c.log.Where(at))
		})
	}
}
