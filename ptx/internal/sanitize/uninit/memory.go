package uninit

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// The states of a byte.
const (
	unwritten = iota
	defined
	spoilt // written with an undefined value
)

// memory shadows a buffer, one of a block's shared variables or one thread's local memory.
type memory struct {
	states    []byte
	undefined int              // how many states are not defined; kept only where it can reach zero
	spoilers  map[uint64]value // of the spoilt bytes
}

func (m *memory) reset(size uint64) {
	m.states = append(m.states[:0], make([]byte, size)...)
	m.undefined = int(size)
	clear(m.spoilers)
}

func (m *memory) isDefined(at uint64, size int) bool {
	for _, state := range m.states[at:][:size] {
		if state != defined {
			return false
		}
	}
	return true
}

func (m *memory) define(at uint64, size int) {
	states := m.states[at:][:size]
	for i, state := range states {
		if state != defined {
			states[i] = defined
			m.undefined--
		}
	}
}

// spoil marks the bytes that hold a value's undefined bits.
func (m *memory) spoil(at uint64, size int, v value) {
	for i := range uint64(size) {
		bits := v.bits >> (i % 8 * 8) & 0xff
		if bits == 0 {
			continue
		}
		if m.states[at+i] == defined {
			m.undefined++
		}
		if m.spoilers == nil {
			m.spoilers = map[uint64]value{}
		}
		m.states[at+i], m.spoilers[at+i] = spoilt, value{bits, v.origin}
	}
}

type sharedVariable struct {
	of *sim.Allocation
	memory
}

type memories struct {
	global map[*sim.Allocation]*memory
	shared map[*sim.Block]*[]*sharedVariable
	local  map[*sim.Warp]*[sim.WarpSize]memory

	recentBlock  *sim.Block
	recentShared *[]*sharedVariable
}

func newMemories() memories {
	return memories{
		global: map[*sim.Allocation]*memory{}, shared: map[*sim.Block]*[]*sharedVariable{}, local: map[*sim.Warp]*[sim.WarpSize]memory{},
	}
}

func (m *memories) resetShared(b *sim.Block) {
	if m.shared[b] == nil {
		m.shared[b] = new([]*sharedVariable)
	}
	for _, v := range *m.shared[b] {
		v.reset(v.of.Size)
	}
}

// resetLocal prepares a new frame's variables. Calls fill .param ones unseen, so those start defined.
func (m *memories) resetLocal(w *sim.Warp, f *sim.Frame, lanes uint32) {
	if len(f.Function.Variables) == 0 {
		return
	}
	if m.local[w] == nil {
		m.local[w] = new([sim.WarpSize]memory)
	}
	for stacks := m.local[w]; lanes != 0; lanes &= lanes - 1 {
		stack := &stacks[sim.FirstLane(lanes)]
		if missing := len(w.Local(0)) - len(stack.states); missing > 0 {
			stack.states = append(stack.states, make([]byte, missing)...)
		}
		for _, v := range f.Function.Variables {
			clear(stack.states[f.Base+v.Address:][:v.Size])
			if v.Variable.Space == syntax.Param {
				stack.define(f.Base+v.Address, int(v.Size))
			}
		}
	}
}

func (m *memories) ofShared(a *sim.Access) *memory {
	if a.Allocation.Reserved {
		return nil
	}
	if m.recentBlock != a.Owner {
		m.recentBlock, m.recentShared = a.Owner, m.shared[a.Owner]
	}
	for _, v := range *m.recentShared {
		if v.of == a.Allocation {
			return &v.memory
		}
	}
	v := &sharedVariable{of: a.Allocation}
	v.reset(v.of.Size)
	*m.recentShared = append(*m.recentShared, v)
	return &v.memory
}

// ofGlobal returns nil for memory that starts with a value.
func (m *memories) ofGlobal(a *sim.Allocation) *memory {
	if !a.Heap && (a.Buffer == nil || !a.Buffer.Uninitialized) {
		return nil
	}
	if m.global[a] == nil {
		m.global[a] = new(memory)
		m.global[a].reset(a.Size)
	}
	return m.global[a]
}

func (c *checker) access(x *sim.Exec, a *sim.Access) {
	p := &c.frame.plans[x.PC]
	var storesUndefined uint32
	if a.Kind != sim.Load && !a.Async {
		for _, o := range p.sources {
			storesUndefined |= c.frame.undefined[o.Reg]
		}
	}
	var m *memory
	var stacks *[sim.WarpSize]memory
	switch {
	case a.Owner != nil:
		m = c.ofShared(a)
	case a.Allocation.Space == syntax.Global:
		m = c.ofGlobal(a.Allocation)
	case a.Allocation.Space == syntax.Local && a.Allocation.Variable != nil:
		stacks = c.local[x.Warp]
	}
	if (m == nil || m.undefined == 0) && stacks == nil && storesUndefined&a.Mask == 0 {
		return
	}
	var undefinedLanes uint32
	for rest := a.Mask; rest != 0; rest &= rest - 1 {
		lane := sim.FirstLane(rest)
		l := laneAccess{x, a, m, lane, a.Offsets[lane]}
		if stacks != nil {
			l.memory, l.at = &stacks[lane], a.Address(lane)
		}
		switch {
		case l.memory == nil:
		case a.Kind == sim.Store:
			l.define(l.at, a.Size)
		case !l.isDefined(l.at, a.Size):
			undefinedLanes |= 1 << lane
			c.load(p, &l)
		}
		if storesUndefined>>lane&1 != 0 {
			c.store(p, &l)
		}
	}
	if undefinedLanes == a.Mask && p.Op.In(op.Ldmatrix, op.WmmaLoad) && m != nil {
		first := sim.FirstLane(a.Mask)
		v := (&laneAccess{x, a, m, first, a.Offsets[first]}).read(0, a.Size)
		for lane := range sim.WarpSize {
			c.spoil(p, lane, v)
		}
	}
}

// laneAccess is one lane's part of an access.
type laneAccess struct {
	x *sim.Exec
	a *sim.Access
	*memory
	lane int
	at   uint64 // in the memory
}

// read returns what is undefined in some of the access's bytes, folded into eight.
func (l *laneAccess) read(from, size int) (v value) {
	for i := range size {
		at := l.at + uint64(from+i)
		part := value{bits: 0xff}
		switch state := l.states[at]; {
		case state == defined:
			continue
		case state == spoilt:
			part = l.spoilers[at]
		case v.origin == nil:
			part.origin = &origin{Event: finding.Now(l.x, l.lane), allocation: l.a.Allocation, offset: int64(l.a.Offsets[l.lane]) + int64(from)}
		}
		v.add(value{part.bits << (i % 8 * 8), part.origin})
	}
	return v
}

// load follows a read of bytes that are not all defined.
func (c *checker) load(p *plan, l *laneAccess) {
	in, a := p.Instruction, l.a
	switch {
	case a.Allocation.Buffer != nil:
		if in.Has(mod.Exch) && !resultIsRead(l.x) {
			l.define(l.at, a.Size)
			return
		}
		first := 0
		for l.states[l.at+uint64(first)] == defined {
			first++
		}
		from := l.read(first-first%a.Allocation.Buffer.Type.Size(), 1+first%a.Allocation.Buffer.Type.Size()).origin
		c.log.Report(finding.Uninitialized, "", from.Event, finding.Event{}, func() string { return c.describe(from) })
		if a.Kind == sim.Atomic {
			l.define(l.at, a.Size)
		}
	case in.Op.In(op.Ld, op.Ldu):
		registers := elements(in, 0)
		for i, size := 0, a.Size/len(registers); i < len(registers); i++ {
			v := l.read(i*size, size)
			if len(registers) == 1 && v.bits == lowBits(8*size) && v.origin.Step == l.x.Device.Steps() {
				v.origin.alone = true
			}
			if in.Type().Class() == syntax.Signed && v.bits>>(8*size-1) != 0 {
				v.bits |= ^lowBits(8 * size)
			}
			c.write(&registers[i], l.lane, v)
		}
	case in.Root.In(op.Atom, op.Red):
		v := l.read(0, a.Size)
		c.spoil(p, l.lane, v)
		if in.Has(mod.Exch) {
			l.define(l.at, a.Size)
		} else {
			l.spoil(l.at, a.Size, value{everyBit, v.origin.usedInComputing()})
		}
	case in.Root == op.Cp && a.Owner != nil && !slices.Contains(l.states[l.at:][:a.Size], defined):
		c.report(l.x, l.lane, l.read(0, 1).origin, func() string { return "is copied out" })
	}
}

// resultIsRead reports whether any instruction reads what an atom returns.
func resultIsRead(x *sim.Exec) bool {
	ssa := x.Frame.Function.Decoded.SSA()
	return ssa == nil || slices.ContainsFunc(ssa.Results(x.PC), func(v int32) bool { return isRead(ssa, v) })
}

func isRead(ssa *ir.SSA, v int32) bool {
	return slices.ContainsFunc(ssa.Users[v], func(user int32) bool { return ssa.Values[user].Kind != ir.MergeValue || isRead(ssa, user) })
}

// store follows a write of registers that are not all defined.
func (c *checker) store(p *plan, l *laneAccess) {
	in, a := p.Instruction, l.a
	var registers []syntax.Operand
	switch in.Root {
	case op.St, op.Red, op.Wmma:
		registers = elements(in, 1)
	case op.Atom:
		registers = elements(in, 2)
	default:
		return
	}
	size, whole := max(a.Size/len(registers), 1), true
	var all value
	for i := range registers {
		v := c.read(l.x, &registers[i], l.lane)
		if in.Root != op.Wmma {
			v.bits &= lowBits(8 * size)
		}
		whole = whole && (v.bits == lowBits(8*size) || in.Root == op.Wmma && v.bits != 0)
		if v.bits == 0 {
			continue
		}
		all.add(v)
		if v.origin.computed {
			all.origin = v.origin
		}
		if l.memory != nil && a.Allocation.Buffer == nil && in.Root != op.Wmma {
			l.spoil(l.at+uint64(i*size), size, value{v.bits, v.origin.storedTo(a.Allocation, int64(a.Offsets[l.lane]))})
		}
	}
	if a.Allocation.Space == syntax.Local && all.bits != 0 && c.isPrinted(l.x, p) {
		c.report(l.x, l.lane, all.origin, func() string { return "is given to printf" })
	}
	// A copy of a struct carries its padding along.
	if a.Allocation.Space == syntax.Global && !a.Allocation.Heap && all.bits != 0 && (whole || all.origin.computed || all.origin.alone) {
		c.report(l.x, l.lane, all.origin, func() string {
			return "reaches " + finding.Element(a.Allocation, int64(a.Offsets[l.lane]), in.Instruction)
		})
	}
}
