package pseudocode

import (
	"math"
	"strings"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/analysis"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// evaluator computes an expression for one lane from what the simulator recorded.
type evaluator struct {
	*witness
	x       *sim.Exec
	history []*sim.Row
	lane    int
	failed  bool // something in the expression has no value here
}

func (ev *evaluator) recorded(v int32) uint64 {
	if ev.history[v] == nil {
		return ev.x.Frame.Register(ev.Values[v].Reg, 0, ev.lane)
	}
	return ev.history[v][ev.lane]
}

func (ev *evaluator) special(name string) uint64 {
	size, thread := ev.Shape.Size, ev.x.Warp.Index*analysis.WarpSize+ev.lane
	base, axis, _ := strings.Cut(name, ".")
	a := max(strings.Index("xyz", axis), 0)
	switch base {
	case "threadIdx":
		return uint64([3]int{thread % size[0], thread / size[0] % size[1], thread / size[0] / size[1]}[a])
	case "blockDim":
		return uint64(size[a])
	case "blockIdx":
		return uint64(ev.x.Block.ID[a])
	case "gridDim":
		return uint64(ev.x.Launch.Grid[a])
	case "lane":
		return uint64(ev.lane)
	}
	ev.failed = true
	return 0
}

func (ev *evaluator) symbol(name string) uint64 {
	for _, a := range ev.x.Frame.Function.Variables {
		if a.Name == name {
			return ev.x.Frame.Base + a.Address
		}
	}
	for _, space := range []syntax.Space{syntax.Shared, syntax.Global, syntax.Const} {
		for _, a := range ev.x.Device.Allocations(space) {
			if a.Variable != nil && a.Variable.Name == name {
				return a.Address
			}
		}
	}
	ev.failed = true
	return 0
}

func extend(value uint64, t syntax.Type) uint64 {
	if t.Class() == syntax.Signed {
		return uint64(integer.SignExtend(value, t.Bits()))
	}
	return integer.Truncate(value, t.Bits())
}

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func (ev *evaluator) eval(n *node) uint64 {
	switch {
	case n.op == opConstant:
		return n.bits
	case n.op == opInput && n.value == none:
		return ev.special(n.name)
	case n.op == opRegister, n.op == opInput, n.op == opElement, n.op == opWindow:
		return ev.recorded(n.value)
	case n.op == opSymbol:
		return ev.symbol(n.name)
	}
	var args alu.Values
	for k, arg := range n.args {
		args[k] = ev.eval(arg)
	}
	if n.in != nil {
		if ev.decoded[n.in] == nil {
			ev.decoded[n.in], _ = alu.Decode(n.in)
		}
		decoded := ev.decoded[n.in]
		if decoded == nil {
			ev.failed = true
			return 0
		}
		for k, slot := range decoded.Sources {
			args[k] = integer.Truncate(args[k], slot.Type.Bits())
			args[k] ^= truth(slot.Operand != nil && slot.Operand.Not) // the tree already holds the negation
		}
		return decoded.Eval(args)[0]
	}
	if analysis.Opposites[n.op] != "" {
		return truth(compare(n, args[0], args[1]))
	}
	return applyOperator(n, args[0], args[1], args[2])
}

func compare(n *node, a, b uint64) bool {
	for _, bits := range []*uint64{&a, &b} {
		if n.flushes && *bits&0x7f800000 == 0 {
			*bits = 0
		}
	}
	switch {
	case n.typ == syntax.F32:
		return holds(n.op, float64(math.Float32frombits(uint32(a))), float64(math.Float32frombits(uint32(b))))
	case n.typ == syntax.F64:
		return holds(n.op, math.Float64frombits(a), math.Float64frombits(b))
	case n.typ.Class() == syntax.Signed:
		return holds(n.op, int64(extend(a, n.typ)), int64(extend(b, n.typ)))
	}
	return holds(n.op, extend(a, n.typ), extend(b, n.typ))
}

func applyOperator(n *node, a, b, c uint64) uint64 {
	signed, x, y := n.typ.Class() == syntax.Signed, extend(a, n.typ), extend(b, n.typ)
	switch n.op {
	case opCast:
		return extend(extend(a, n.from), n.typ)
	case opCall:
		if n.name == "ceilDiv" {
			return uint64((int64(a) + int64(uint32(b)) - 1) / max(int64(uint32(b)), 1))
		}
		return a
	case opSelect:
		return map[bool]uint64{true: b, false: c}[a&1 != 0]
	case opNegate:
		return -a
	case "!":
		return a&1 ^ 1
	case "~":
		return ^a
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "&", "&&":
		return a & b
	case "|", "||":
		return a | b
	case "^":
		return a ^ b
	case "<<":
		return a << uint32(b)
	case ">>":
		return map[bool]uint64{true: uint64(int64(x) >> uint32(b)), false: x >> uint32(b)}[signed]
	}
	switch {
	case y == 0:
		return math.MaxUint64
	case signed && n.op == "/":
		return uint64(int64(x) / int64(y))
	case signed:
		return uint64(int64(x) % int64(y))
	case n.op == "/":
		return x / y
	}
	return x % y
}
