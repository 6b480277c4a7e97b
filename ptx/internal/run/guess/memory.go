package guess

import (
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

func (f *frame) region(v *syntax.Variable) *region {
	if r := f.locals[v]; r != nil {
		return r
	} else if r := f.regions[v]; r != nil {
		return r
	}
	r := &region{variable: v}
	if v.Space == syntax.Local || v.Space == syntax.Param {
		f.locals[v] = r
		return r
	}
	r.supplied = v.Space != syntax.Shared && v.Init == nil
	f.dynamicShared = f.dynamicShared || v.Space == syntax.Shared && (v.Linkage == "extern" || v.Size() == 0)
	f.namesShared = f.namesShared || v.Space == syntax.Shared
	f.regions[v] = r
	return r
}

// load returns the bytes at an offset, which unless exact is only the constant part of one.
func (r *region) load(offset, size int64, exact bool) value {
	if r.supplied && size <= 8 {
		return inputValue(r.cell(offset, size))
	}
	for back := int64(0); back < 8 && exact; back++ {
		stored, ok := r.stored[offset-back]
		switch {
		case !ok || back >= stored.size:
		case back == 0 && size >= stored.size:
			return stored.value
		case back == 0 && (stored.is == nil || stored.is.size <= size):
			return stored.value
		default:
			return part(stored.value, back, size)
		}
	}
	return unknown
}

func (r *region) store(offset, size int64, v value) {
	if r.stored == nil {
		r.stored = map[int64]storedValue{}
	}
	if old, ok := r.stored[offset]; ok && old.size == size {
		v = either(old.value, v)
	} else if v.isConstant() && r.variable != nil && r.variable.Space == syntax.Local {
		// Unoptimised code keeps loop counters on the stack, and they start as constants.
		v.varies, v.counter, v.form = true, true, v.form.plus((&running{axis: noAxis, loop: true}).alone())
	}
	r.stored[offset] = storedValue{v, size}
}

// resolve returns the region that an address points into, or nil, and notes what else is in the address.
func (f *frame) resolve(address *value, space syntax.Space, size int64) *region {
	r := address.place
	var base *cell
	if r == nil && (space == syntax.Generic || space == syntax.Global || space == syntax.Const) {
		if base = address.base(int64(f.address.Size())); base == nil {
			return nil
		}
		r = base.pointee()
	}
	// Halide and OpenCL use dynamic shared memory without declaring it.
	f.bareShared = f.bareShared || space == syntax.Shared && r == nil
	for _, c := range address.inputs {
		if c != base && !c.is(pointer) {
			c.roles |= index
		}
	}
	for _, c := range address.factors {
		c.pitch = max(c.pitch, size)
	}
	if r != nil && address.varies {
		r.indexed, r.byHit = true, r.byHit || address.fromHit
		if r.step == 0 || address.step != 0 && address.step < r.step {
			r.step = address.step
		}
	}
	return r
}

// record keeps an access for the launch to be solved against.
func (f *frame) record(in *ir.Instruction, r *region, address *value, space syntax.Space, size int64, writes bool) {
	shared := space == syntax.Shared || r != nil && r.variable != nil && r.variable.Space == syntax.Shared
	if len(f.sites) < mostSites && space != syntax.Param && (address.varies || writes) {
		f.sites = append(f.sites, site{in, r, address.form, address.inputs, max(size, 1), writes, shared, address.counter, f.guardsHere()})
	}
}

// access follows an instruction that reads or writes memory, and reports whether it found an address.
func (f *frame) access(in *ir.Instruction) (found bool) {
	for i := range in.Operands {
		o := &in.Operands[i]
		switch {
		case o.Kind == syntax.Tuple && in.Has(mod.Tensor) && len(o.Items) > 1:
			f.tensorCopy(in, i)
		case o.Kind != syntax.Address:
			continue
		case in.Op == op.Ld || in.Op == op.Ldu:
			f.load(in, f.read(o))
		case in.Op == op.St:
			f.store(in, f.read(o))
		default:
			f.otherAccess(in, i)
		}
		found = true
	}
	return found
}

func elements(o *syntax.Operand) []syntax.Operand {
	if o.Kind == syntax.Vector {
		return o.Items
	}
	return []syntax.Operand{*o}
}

func (f *frame) load(in *ir.Instruction, address value) {
	size := int64(max(in.Type().Bytes(), 1))
	r := f.resolve(&address, in.Space, size*int64(in.Vector))
	f.record(in, r, &address, in.Space, size*int64(in.Vector), false)
	for i, dst := range elements(&in.Operands[0]) {
		v := unknown
		if r != nil {
			r.read, r.accessSize = true, size
			v = r.load(address.constant+int64(i)*size, size, !address.varies)
			if r.supplied && v.is != nil && !address.varies {
				v.form = f.unknowns.input(v.is)
			}
		}
		if t, ok := floatType(in.Type()); ok {
			v.typ, v.typed = t, true
			if v.is != nil && !v.is.is(pointer) {
				v.is.typ, v.is.typed = t, true
			}
		}
		f.write(&dst, v)
	}
}

func (f *frame) store(in *ir.Instruction, address value) {
	size := int64(max(in.Type().Bytes(), 1))
	r := f.resolve(&address, in.Space, size*int64(in.Vector))
	f.record(in, r, &address, in.Space, size*int64(in.Vector), true)
	if r == nil || len(in.Operands) < 2 {
		return
	}
	for i, src := range elements(&in.Operands[1]) {
		v := f.read(&src)
		r.noteWrite(in.Type(), v)
		if !r.supplied && !address.varies {
			r.store(address.constant+int64(i)*size, size, v)
		}
	}
}

func (r *region) noteWrite(t syntax.Type, v value) {
	r.written, r.accessSize = true, int64(max(t.Bytes(), 1))
	if float, ok := floatType(t); ok {
		r.storedType, r.storedTyped = float, true
	} else if v.typed && int64(v.typ.Size()) <= r.accessSize {
		r.storedType, r.storedTyped = v.typ, true
	}
}

// otherAccess follows operand i of an atomic, a copy or a matrix load or store.
func (f *frame) otherAccess(in *ir.Instruction, i int) {
	space := in.Space
	if in.Root == op.Cp {
		space = copySpace(in, i)
	}
	address := f.read(&in.Operands[i])
	if in.Access(0)&isa.Write != 0 {
		f.write(&in.Operands[0], unknown)
	}
	r := f.resolve(&address, space, int64(in.Type().Bytes()))
	f.record(in, r, &address, space, int64(in.Type().Bytes()), i == 0 && in.Flags.Has(isa.WritesMemory) && !in.Flags.Has(isa.Atomic))
	switch {
	case r == nil:
	case in.Flags.Has(isa.Atomic):
		r.atomic = true
		r.noteWrite(in.Type(), unknown)
	case i == 0 && in.Flags.Has(isa.WritesMemory):
		r.noteWrite(in.Type(), unknown)
	default:
		r.read, r.accessSize = true, int64(in.Type().Bytes())
		if t, ok := floatType(in.Type()); ok {
			r.storedType, r.storedTyped = t, true
		}
	}
}

// copySpace returns the space of operand i of a copy, which names its destination's and then its source's.
func copySpace(in *ir.Instruction, i int) syntax.Space {
	for _, modifier := range in.Modifiers {
		if space := modifier.Space(); space != syntax.Generic {
			if i == 0 {
				return space
			}
			i--
		}
	}
	return syntax.Shared
}
