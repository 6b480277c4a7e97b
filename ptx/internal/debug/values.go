package debug

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/launch"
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

// valueTypeOf returns the type that a PTX type names. Untyped bits are not meaningful, and read as signed.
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

// typesOf returns a type for each of a function's registers. Compilers declare most as plain bits,
// so the instructions that use a register have to tell.
func (d *Debugger) typesOf(fn *syntax.Function) []valueType {
	if types := d.types[fn]; types != nil {
		return types
	}
	const declared = 100
	types, weights := make([]valueType, len(fn.Registers)), make([]int, len(fn.Registers))
	for i, r := range fn.Registers {
		var meaningful bool
		if types[i], meaningful = valueTypeOf(r.Decl.Type); meaningful {
			weights[i] = declared
		}
	}
	for pc := range fn.Code {
		in := &fn.Code[pc]
		info := d.infos[in.ID]
		for i := range in.Operands {
			t, weight := typeOfOperand(in, info, i)
			in.Operands[i].Walk(func(o *syntax.Operand) {
				if o.Kind != syntax.Reg || weight <= weights[o.Reg] {
					return
				}
				size := types[o.Reg].bytes()
				if t.pair = t.pair || t.IsFloat() && size == 4 && t.Size() == 2 && info.Category == isa.Tensor; t.bytes() == size {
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
func typeOfOperand(in *syntax.Instruction, info isa.Info, i int) (valueType, int) {
	if len(in.Types) == 0 {
		return valueType{}, 0
	}
	named, written := in.Types[len(in.Types)-1], info.Access(in, i)&isa.Write != 0
	if written || info.Category == isa.Tensor {
		named = in.Types[min(i, len(in.Types)-1)]
	}
	t, meaningful := valueTypeOf(named)
	switch moves := info.Category == isa.Move || info.Category == isa.Memory; {
	case !meaningful || t.predicate:
		return t, 0
	case written && !moves:
		return t, 5
	case t.IsFloat():
		return t, 4
	case t.IsSigned():
		return t, 3
	case !moves:
		return t, 2
	}
	return t, 0 // compilers move signed values as unsigned
}

// spreadFloats carries floating-point types along the instructions that only copy bits.
func spreadFloats(fn *syntax.Function, types []valueType, weights []int) {
	const rounds = 3
	for range rounds {
		for pc := range fn.Code {
			in := &fn.Code[pc]
			if len(in.Operands) < 2 || !slices.Contains([]string{"mov", "selp", "shfl"}, in.Op) {
				continue
			}
			a, b := &in.Operands[0], &in.Operands[1]
			if a.Kind == syntax.Pair && len(a.Items) > 0 {
				a = &a.Items[0]
			}
			if a.Kind != syntax.Reg || b.Kind != syntax.Reg || types[a.Reg].bytes() != types[b.Reg].bytes() {
				continue
			}
			if weights[a.Reg] == 0 && types[b.Reg].IsFloat() {
				types[a.Reg] = types[b.Reg]
			} else if weights[b.Reg] == 0 && types[a.Reg].IsFloat() {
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

// coordinates writes a thread's or a block's ID with as many numbers as its shape has dimensions.
func coordinates(id, shape [3]uint32) string {
	switch {
	case shape[2] > 1:
		return fmt.Sprintf("(%d, %d, %d)", id[0], id[1], id[2])
	case shape[1] > 1:
		return fmt.Sprintf("(%d, %d)", id[0], id[1])
	}
	return strconv.Itoa(int(id[0]))
}

func (d *Debugger) threadName(warp, lane int) string {
	return coordinates(d.machine.ThreadID(&sim.Warp{Index: warp}, lane), d.machine.Launch().Block)
}
