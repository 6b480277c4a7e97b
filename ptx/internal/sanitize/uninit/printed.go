package uninit

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/stack"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// isPrinted reports whether the running store sets up an argument of printf: the next call in its
// block is to vprintf, and is given the local variable that it writes to.
func (c *checker) isPrinted(x *sim.Exec, p *plan) bool {
	if p.printed != nil {
		return *p.printed
	}
	fn := x.Frame.Function
	if c.slots[fn] == nil {
		c.slots[fn] = stack.SlotsOf(fn.Decoded)
	}
	written, _, known := c.slots[fn].Of(x.PC, &p.Operands[0])
	p.printed = new(false)
	passed := false
	for pc := x.PC + 1; known && pc < fn.Graph.Blocks[fn.Graph.BlockOf[x.PC]].End; pc++ {
		if in := &fn.Decoded.Code[pc]; in.Op == op.Call {
			target := in.CallSite().Target
			*p.printed = passed && target != nil && target.Name == "vprintf"
			break
		} else if in.Op == op.St && in.Space == syntax.Param && len(in.Operands) == 2 {
			start, _, isLocal := c.slots[fn].Of(pc, &in.Operands[1])
			passed = isLocal && start == written
		}
	}
	return *p.printed
}
