package debug

import (
	"fmt"
	"strconv"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// valueType is how a register's bits are best read.
type valueType struct {
	launch.Type
	predicate bool
	pair      bool // two values of Type, the low one first
}

func (t valueType) String() string {
	if t.predicate {
		return "pred"
	} else if t.pair {
		return t.Type.String() + "x2"
	}
	return t.Type.String()
}

func (t valueType) bytes() int {
	if t.pair {
		return 2 * t.Size()
	}
	return t.Size()
}

// valueTypeOf returns the type that a PTX type names, and false for plain bits, which are read as signed.
func valueTypeOf(t syntax.Type) (_ valueType, meaningful bool) {
	switch t {
	case syntax.Pred:
		return valueType{predicate: true}, true
	case syntax.F16x2:
		return valueType{Type: launch.F16, pair: true}, true
	case syntax.BF16x2:
		return valueType{Type: launch.BF16, pair: true}, true
	case syntax.F32x2:
		return valueType{Type: launch.F32, pair: true}, true
	case syntax.TF32:
		return valueType{Type: launch.F32}, true
	}
	if named, ok := launch.TypeNamed(t.String()); ok {
		return valueType{Type: named}, true
	}
	signed, _ := launch.TypeNamed("s" + strconv.Itoa(min(max(t.Bits(), 8), 64)))
	return valueType{Type: signed}, false
}

// How much a hint at a register's type counts, from the weakest up.
const (
	noHint       = iota
	usedUnsigned // or declared so, which compilers do for int too
	usedSigned
	usedAsFloat
	computed
	declared
)

// typesOf returns a type for each of a function's registers, and for the carry flag if it is used.
// Compilers declare most as plain bits, so the instructions that use a register have to tell.
func (d *Debugger) typesOf(fn *ir.Function) []valueType {
	if types := d.types[fn]; types != nil {
		return types
	}
	types, weights := make([]valueType, len(fn.Registers)), make([]int, len(fn.Registers))
	for i, r := range fn.Registers {
		var meaningful bool
		types[i], meaningful = valueTypeOf(r.Decl.Type)
		if r.Decl.Type.Class() == syntax.Unsigned {
			weights[i] = usedUnsigned
		} else if meaningful {
			weights[i] = declared
		}
	}
	for pc := range fn.Code {
		in := &fn.Code[pc]
		if in.Flags.Has(isa.ReadsCarry|isa.WritesCarry) && len(types) == len(fn.Registers) {
			types = append(types, valueType{Type: launch.U8})
		}
		for i := range in.Operands {
			t, weight := typeOfOperand(in, i)
			in.Operands[i].Walk(func(o *syntax.Operand) {
				if o.Kind != syntax.Reg || weight <= weights[o.Reg] {
					return
				}
				size := types[o.Reg].bytes()
				t.pair = t.pair || t.IsFloat() && size == 4 && t.Size() == 2 && in.Category == isa.Tensor
				if t.bytes() == size {
					types[o.Reg], weights[o.Reg] = t, weight
				}
			})
		}
	}
	spreadFloats(fn, types, weights)
	d.types[fn] = types
	return types
}

// typeOfOperand returns what an instruction takes an operand for, and how much that says.
func typeOfOperand(in *ir.Instruction, i int) (valueType, int) {
	if len(in.Types) == 0 {
		return valueType{}, noHint
	}
	source, written := in.Types[len(in.Types)-1], in.Access(i)&isa.Write != 0
	named := source
	if written || in.Category == isa.Tensor {
		named = in.Types[min(i, len(in.Types)-1)]
	}
	t, meaningful := valueTypeOf(named)
	truncates := in.Op == op.Cvt && source.Class() == syntax.Unsigned && in.Type().Bits() < source.Bits()
	switch moves := in.Category == isa.Move || in.Category == isa.Memory || in.Flags.Has(isa.Atomic) || truncates; {
	case !meaningful || t.predicate:
		return t, noHint
	case written && !moves:
		return t, computed
	case t.IsFloat():
		return t, usedAsFloat
	case t.IsSigned():
		return t, usedSigned
	case !moves:
		return t, usedUnsigned
	}
	return t, noHint // compilers move signed values as unsigned
}

// spreadFloats carries floating-point types along the instructions that only copy bits.
func spreadFloats(fn *ir.Function, types []valueType, weights []int) {
	const rounds = 3
	for range rounds {
		for pc := range fn.Code {
			in := &fn.Code[pc]
			if len(in.Operands) < 2 || !in.Op.In(op.Mov, op.Selp, op.Shfl) {
				continue
			}
			a, b := &in.Operands[0], &in.Operands[1]
			if a.Kind == syntax.Pair && len(a.Items) > 0 {
				a = &a.Items[0]
			}
			if a.Kind != syntax.Reg || b.Kind != syntax.Reg || types[a.Reg].bytes() != types[b.Reg].bytes() {
				continue
			}
			if weights[a.Reg] == noHint && types[b.Reg].IsFloat() {
				types[a.Reg] = types[b.Reg]
			} else if weights[b.Reg] == noHint && types[a.Reg].IsFloat() {
				types[b.Reg] = types[a.Reg]
			}
		}
	}
}

func hexText(bits uint64, bytes int) string { return fmt.Sprintf("0x%0*x", 2*bytes, bits) }

// text writes a register's value. An address is written as the place that it points to.
func (d *Debugger) text(t valueType, bits uint64, hex bool) string {
	switch {
	case t.predicate:
		return strconv.FormatBool(bits != 0)
	case hex:
		return hexText(bits, t.bytes())
	case t.pair:
		width := 8 * t.Size()
		return "{" + t.Text(bits&(1<<width-1)) + ", " + t.Text(bits>>width) + "}"
	case t.Size() == 8 && !t.IsFloat() && bits>>32 != 0:
		if name := d.pointerText(bits); name != "" {
			return name
		}
	}
	return t.Text(bits)
}

func (d *Debugger) pointerText(generic uint64) string {
	const near = 1 << 24 // an address a little outside still belongs to a buffer
	space, address := d.machine.Resolve(generic)
	var nearest *sim.Allocation
	for _, a := range d.machine.Allocations(space) {
		if address-a.Address < a.Size || nearest == nil && a.Buffer != nil && address-a.Address+near < a.Size+2*near {
			nearest = a
		}
	}
	switch {
	case nearest != nil:
		return "&" + elementName(nearest, int64(address-nearest.Address), d.elementType(nearest))
	case space != syntax.Global:
		return fmt.Sprintf("%s %#x", space, address)
	}
	return ""
}

func (d *Debugger) threadName(warp, lane int) string {
	return finding.Coordinates(d.machine.ThreadID(&sim.Warp{Index: warp}, lane), d.machine.Launch().Block)
}
