package tensorview

import (
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/debug"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
	"github.com/warpglass/warpglass/ptx/internal/numeric/matrix"
	"github.com/warpglass/warpglass/ptx/internal/sim"
	"github.com/warpglass/warpglass/ptx/internal/text/names"
)

// trace is what one execution of an instruction was seen to do.
type trace struct {
	in       *ir.Instruction
	function *ir.Function
	block    int64
	warp     int
	arrays   []*sim.Allocation // of shared memory

	lanes         uint32    // that executed it
	before, after registers // of its operands; after is nil if it faulted
	shared        []byte    // the block's, afterwards
	tensorMap     *matrix.TensorMap
	touches       []touch // in shared memory
	uses          []*sim.TensorUse
	cells         *sim.TensorMemory // afterwards
}

// touch is one lane's access.
type touch struct {
	lane    int
	block   int64
	address uint64
	data    []byte // afterwards
}

// registers holds a row for each part of a register.
type registers map[int32][]sim.Row

func newTrace(d *debug.Debugger, here *sim.Split) *trace {
	w := d.Warp()
	return &trace{
		in: here.Decoded(), function: here.Frame.Function.Decoded,
		block: w.Block.Index, warp: w.Index, arrays: d.Device().Allocations(syntax.Shared),
	}
}

func (t *trace) observer() *sim.Observer {
	return &sim.Observer{
		Before: func(x *sim.Exec, mask uint32) { t.lanes, t.before = mask, t.copyOperands(x.Frame) },
		After: func(x *sim.Exec, _ uint32) {
			t.after, t.shared = t.copyOperands(x.Frame), slices.Clone(x.Block.Shared)
			if t.in.Root == op.Tcgen05 {
				t.keepCells(x)
			}
		},
		Access: func(_ *sim.Exec, a *sim.Access) {
			if t.in.Has(mod.Tensor) && t.tensorMap == nil { // a tensor copy starts by reading its map
				t.tensorMap = new(matrix.TensorMap)
				t.tensorMap.Read(a.Bytes(sim.FirstLane(a.Mask)))
				return
			}
			for rest := a.Mask; rest != 0 && a.Owner != nil; rest &= rest - 1 {
				lane := sim.FirstLane(rest)
				t.touches = append(t.touches, touch{lane, a.Owner.Index, a.Address(lane), slices.Clone(a.Bytes(lane))})
			}
		},
	}
}

func (t *trace) copyOperands(f *sim.Frame) registers {
	copied := registers{}
	for _, reg := range slices.Concat(t.in.Defs, t.in.Uses) {
		rows := make([]sim.Row, max(t.function.Registers[reg].Decl.Vector, 1))
		for part := range rows {
			for lane := range rows[part] {
				rows[part][lane] = f.Register(reg, part, lane)
			}
		}
		copied[reg] = rows
	}
	return copied
}

// named is one register of an operand, or a number in its place.
type named struct {
	name string
	row  sim.Row
}

// of returns the registers of an operand in order.
func (r registers) of(o *syntax.Operand, t syntax.Type) (all []named) {
	switch o.Kind {
	case syntax.Vector:
		for i := range o.Items {
			all = append(all, r.of(&o.Items[i], t)...)
		}
	case syntax.Reg:
		for part, row := range r[o.Reg] {
			if selector := "xyzw"[part%4 : part%4+1]; len(r[o.Reg]) == 1 {
				all = append(all, named{o.Name, row})
			} else if o.Selector == "" || o.Selector == selector || o.Selector == "rgba"[part%4:part%4+1] {
				all = append(all, named{o.Name + "." + selector, row})
			}
		}
	case syntax.Int, syntax.Float32, syntax.Float64:
		all = append(all, named{"a constant", sim.Row(slices.Repeat([]uint64{alu.Immediate(o, t)}, sim.WarpSize))})
	default:
		all = append(all, named{name: "no register"})
	}
	return all
}

// scalar returns what the first lane that executes has for an operand.
func (t *trace) scalar(o *syntax.Operand) uint64 {
	for _, r := range t.before.of(o, syntax.B64) {
		return r.row[sim.FirstLane(t.lanes)]
	}
	return 0
}

// arrayAt returns the shared variable at an address, and the offset into it.
func arrayAt(arrays []*sim.Allocation, address uint64) (name string, offset int64) {
	for _, a := range arrays {
		if address-a.Address < a.Size {
			return names.Variable(a.Name), int64(address - a.Address)
		}
	}
	return "shared memory", int64(address)
}

func (t *trace) place(address uint64) string {
	name, offset := arrayAt(t.arrays, address)
	return fmt.Sprintf("byte %d of %s, in bank %d", offset, name, address/sim.BankBytes%sim.Banks)
}
