package uninit

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/stack"
)

// isPrinted reports whether the running store sets up an argument of printf: the next call in its
// block is to vprintf, and is given the local variable that it writes to.
func (fn *function) isPrinted(p *plan, at int32) bool {
	if p.printed != nil {
		return *p.printed
	}
	if fn.slots == nil {
		fn.slots = stack.SlotsOf(fn.Function)
	}
	written, _, known := fn.slots.Of(at, &p.Operands[0])
	p.printed = new(false)
	passed := false
	for pc := at + 1; known && pc < fn.Graph.Blocks[fn.Graph.BlockOf[at]].End; pc++ {
		if in := &fn.Code[pc]; in.Op == op.Call {
			target := in.CallSite().Target
			*p.printed = passed && target != nil && target.Name == "vprintf"
			break
		} else if in.Op == op.St && in.Space == syntax.Param && len(in.Operands) == 2 {
			start, _, isLocal := fn.slots.Of(pc, &in.Operands[1])
			passed = isLocal && start == written
		}
	}
	return *p.printed
}
