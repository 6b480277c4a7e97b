package debug

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// explanation finds the values from which one thread's instruction made a place's value.
type explanation struct {
	*Debugger
	Origin
	when  Moment // just before the instruction
	asked Place
	write *write
	in    *ir.Instruction
	frame *sim.Frame
}

func (d *Debugger) explain(at Moment, asked Place, w *write) *Origin {
	d.seek(at.Step)
	warp, here := d.machine.Next()
	in, k := here.Decoded(), d.machine.Launch()
	e := &explanation{Debugger: d, when: at, asked: asked, write: w, in: in, frame: here.Frame, Origin: Origin{
		Name: w.name, Value: w.value, Line: d.lineOf(here), At: at, Inputs: []Input{},
		Instruction: strings.Join(strings.Fields(d.job.Document.Source.Slice(in.Span)), " "),
		Thread:      fmt.Sprintf("thread %s of block %s", d.threadName(at.Warp, at.Lane), finding.Coordinates(warp.Block.ID, k.Grid)),
	}}
	e.addRegisters()
	if in.Flags.Has(isa.ReadsMemory) {
		e.addMemory()
	}
	return &e.Origin
}

func (e *explanation) addRegisters() {
	in, fn := e.in, e.frame.Function.Decoded
	if in.Flags.Has(isa.Returns|isa.EndsThread) && fn.Entry {
		e.Note = "It is the ray's payload as this program leaves it. Step back to see where the program sets it."
	}
	if in.Flags.Has(isa.Returns) {
		for reg := range fn.Carry() {
			if declaredAmong(fn.Returns, fn, reg) {
				e.addRegister(slot{reg: reg}, e.when.Lane, "")
			}
		}
	}
	for i := range in.Operands {
		o, lane, role := &in.Operands[i], e.when.Lane, ""
		switch {
		case in.Access(i)&isa.Read == 0:
			continue
		case o.Kind == syntax.Address:
			role = "address"
		case in.Op == op.Shfl && i == 1 && len(in.Operands) > 3:
			lane, _ = sim.ShuffleSource(in.OneOf(mod.Up, mod.Down, mod.Bfly, mod.Idx), lane, e.scalar(&in.Operands[2]), e.scalar(&in.Operands[3]))
			role = fmt.Sprintf("in lane %d", lane)
		case in.Op == op.St && o.Kind == syntax.Vector && len(o.Items) > 0:
			o = &o.Items[min(int(e.write.element)/in.Type().Bytes(), len(o.Items)-1)]
		}
		o.Walk(func(o *syntax.Operand) {
			if o.UsesRegister() {
				part, _ := selectedPart(o)
				e.addRegister(slot{o.Reg, part}, lane, role)
			}
		})
	}
	if slices.Contains(in.Uses, fn.Carry()) {
		e.addRegister(slot{reg: fn.Carry()}, e.when.Lane, "")
	}
	if in.Guard != nil {
		e.addRegister(slot{reg: in.Guard.Reg}, e.when.Lane, "guard")
	}
	if in.Flags.Has(isa.WarpWide) && !in.Op.In(op.Shfl, op.Ldmatrix) {
		e.Note = "The other lanes of the warp take part in this instruction with their own operands."
	}
}

func (e *explanation) scalar(o *syntax.Operand) uint64 {
	if o.Kind == syntax.Reg {
		return e.frame.Register(o.Reg, 0, e.when.Lane)
	}
	return o.Value
}

func (e *explanation) addRegister(s slot, lane int, role string) {
	place := registerPlace(Moment{e.when.Step, e.when.WarpID, lane}, e.frame, s)
	if !slices.ContainsFunc(e.Inputs, func(i Input) bool { return i.Place == place }) {
		e.Inputs = append(e.Inputs, Input{place.Name, e.registerText(e.frame, s, lane), role, place})
	}
}

// result returns which of a load's registers was asked about, and the type to read memory in.
func (e *explanation) result() (index int, t launch.Type) {
	if e.asked.Space != syntax.RegSpace.String() {
		t, _ = launch.TypeNamed(e.asked.Type)
		return 0, t
	}
	index = e.asked.Part
	if items := e.in.Operands[0].Items; len(items) > 0 {
		index = max(slices.IndexFunc(items, func(o syntax.Operand) bool { return o.Kind == syntax.Reg && o.Reg == e.asked.Register }), 0)
	}
	loaded, _ := valueTypeOf(e.in.Type())
	if held := e.typesOf(e.frame.Function.Decoded)[e.asked.Register]; held.bytes() == loaded.bytes() || e.in.Op == op.Ldmatrix {
		return index, held.Type
	}
	return index, loaded.Type
}

// source returns the lane whose address led to the value, and the value's byte within that access.
func (e *explanation) source(index int) (lane int, offset int64) {
	const matrixRows, lanesPerRow = 8, 4
	lane = e.when.Lane
	switch {
	case e.in.Op == op.Ldmatrix && e.in.Has(mod.Trans):
		return matrixRows*index + lane%lanesPerRow*2, int64(lane / lanesPerRow * 2)
	case e.in.Op == op.Ldmatrix:
		return matrixRows*index + lane/lanesPerRow, int64(lane % lanesPerRow * 4)
	case e.asked.Space == syntax.RegSpace.String():
		return lane, int64(index * min(e.in.Type().Bytes(), 8))
	}
	return lane, e.write.element
}

// addMemory executes the instruction to see what it reads. Of a copy's many reads, that is the last
// before the write that was asked about.
func (e *explanation) addMemory() {
	index, t := e.result()
	lane, within := e.source(index)
	var read region
	var input Input
	var delivered bool
	e.advance(e.when.Step+1, &sim.Observer{Access: func(x *sim.Exec, a *sim.Access) {
		if delivered || a.Mask>>lane&1 == 0 {
			return
		}
		if a.Kind == sim.Store {
			delivered = uint64(e.asked.Start+e.asked.Offset)-a.Address(lane) < uint64(a.Size)
			return
		}
		at, offset := Moment{e.when.Step, e.when.WarpID, lane}, int64(a.Offsets[lane])+within
		if a.Owner != nil {
			at.Block = a.Owner.Index
		}
		read = region{}
		if within < int64(a.Size) && offset+int64(t.Size()) <= int64(a.Allocation.Size) {
			read = region{a.Allocation, a.Start}
			input = Input{Name: elementName(a.Allocation, offset, t), Place: memoryPlace(at, read, offset, t)}
		}
	}})
	if read.Allocation == nil {
		return
	}
	e.seek(e.when.Step)
	data := contents(read.Allocation, read.start, e.block(input.Place.WarpID), e.warp(e.when.WarpID), lane)
	input.Value = e.text(valueType{Type: t}, t.Get(data[input.Place.Offset:], 0), false)
	e.Inputs = slices.Insert(e.Inputs, 0, input)
}
