// Package uninit finds uses of memory and registers that nothing has written.
//
// Correct programs read such things all the time: padding, the far half of a tile, a variable that
// only some paths set. So a read only marks the bits that it gives as undefined, the marks follow
// the value through registers and memory, and the read is reported once they reach a result: global
// memory, printf, an address or a branch. A buffer that the launch calls uninitialized is the
// exception: reading it is a finding at once.
package uninit

import (
	"fmt"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/stack"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// origin is the read that gave an undefined value.
type origin struct {
	finding.Event
	register   string
	allocation *sim.Allocation
	offset     int64
	shuffles   bool // it is a shfl from lane offset, which takes no part

	computed bool // the value has since been computed with, so it is no padding
	alone    bool // it was read by itself, as padding is not
	twin     *origin
}

func (o *origin) usedInComputing() *origin {
	if o.computed {
		return o
	}
	if o.twin == nil {
		twin := *o
		twin.computed, o.twin = true, &twin
	}
	return o.twin
}

// storedTo returns the origin of a value that goes to memory. One that goes back to where it came from
// has had a bit field set, and its other bits are padding.
func (o *origin) storedTo(a *sim.Allocation, offset int64) *origin {
	if !o.alone || o.allocation != a || o.offset != offset {
		return o
	}
	return &origin{Event: o.Event, allocation: a, offset: offset, computed: o.computed}
}

// taint is the detail of a register that has held undefined bits.
type taint struct {
	bits    sim.Row
	origins [sim.WarpSize]*origin // nil until the lane is written
}

// frame shadows a sim.Frame.
type frame struct {
	of        *sim.Frame
	plans     []plan
	undefined []uint32 // by register: the lanes with any undefined bit
	taints    []*taint
}

type checker struct {
	log *finding.Log

	// The machine reuses its frames, warps and blocks, and so their shadows are reused.
	frames map[*sim.Frame]*frame
	plans  map[*sim.Function][]plan
	slots  map[*sim.Function]*stack.Slots
	frame  *frame
	memories
}

// Observer returns a checker that reports to a log.
func Observer(log *finding.Log) *sim.Observer {
	c := &checker{
		log: log, frames: map[*sim.Frame]*frame{}, plans: map[*sim.Function][]plan{}, slots: map[*sim.Function]*stack.Slots{},
		frame: &frame{}, memories: newMemories(),
	}
	return &sim.Observer{BlockStart: c.startBlock, Call: c.call, Before: c.before, Access: c.access}
}

func (c *checker) startBlock(b *sim.Block) {
	c.resetShared(b)
	for _, w := range b.Warps {
		c.startFrame(w, w.Splits[0].Frame, sim.AllLanes)
	}
}

func (c *checker) call(x *sim.Exec, callee *sim.Frame, lanes uint32) {
	c.startFrame(x.Warp, callee, lanes)
}

func (c *checker) startFrame(w *sim.Warp, of *sim.Frame, lanes uint32) {
	fn, f := of.Function, c.frames[of]
	if f == nil {
		if c.plans[fn] == nil {
			c.plans[fn] = make([]plan, len(fn.Code))
		}
		f = &frame{of, c.plans[fn], make([]uint32, fn.Decoded.RegisterCount()), make([]*taint, fn.Decoded.RegisterCount())}
		c.frames[of] = f
	}
	clear(f.taints)
	for reg := range f.undefined {
		f.undefined[reg] = sim.AllLanes
	}
	// Registers that are parameters come first.
	for reg := 0; reg < len(fn.Registers) && fn.Registers[reg].Decl.Span.Start < fn.BodySpan.Start; reg++ {
		f.undefined[reg] = 0
	}
	c.resetLocal(w, of, lanes)
}

func (c *checker) before(x *sim.Exec, mask uint32) {
	if c.frame.of != x.Frame {
		c.frame = c.frames[x.Frame]
	}
	f := c.frame
	p := &f.plans[x.PC]
	if p.Instruction == nil {
		*p = planOf(x.Frame.Function.Decoded, x.Decoded())
	}
	var undefined uint32
	for _, reg := range p.reads {
		undefined |= f.undefined[reg]
	}
	if undefined&x.Active != 0 || p.rule == shuffle && (undefined != 0 || mask != sim.AllLanes) {
		c.propagate(x, p, mask)
		return
	}
	for _, reg := range p.writes {
		f.undefined[reg] &^= mask
	}
}

// value is what is undefined in one lane of a register.
type value struct {
	bits   uint64
	origin *origin
}

func (v *value) add(other value) {
	v.bits |= other.bits
	if v.origin == nil {
		v.origin = other.origin
	}
}

// read returns what is undefined in an operand.
func (c *checker) read(x *sim.Exec, o *syntax.Operand, lane int) value {
	if o == nil || !o.UsesRegister() || c.frame.undefined[o.Reg]>>lane&1 == 0 || !tracked(o) {
		return value{}
	}
	if t := c.frame.taints[o.Reg]; t != nil && t.origins[lane] != nil {
		return value{t.bits[lane], t.origins[lane]}
	}
	return value{allBits(o), &origin{Event: finding.Now(x, lane), register: o.Name}}
}

func (c *checker) write(o *syntax.Operand, lane int, v value) {
	if o == nil || o.Kind != syntax.Reg || !tracked(o) {
		return
	}
	f := c.frame
	if v.bits &= allBits(o); v.bits == 0 {
		f.undefined[o.Reg] &^= 1 << lane
		return
	}
	if f.taints[o.Reg] == nil {
		f.taints[o.Reg] = new(taint)
	}
	t := f.taints[o.Reg]
	t.bits[lane], t.origins[lane] = v.bits, v.origin
	f.undefined[o.Reg] |= 1 << lane
}

// tracked leaves out vector and 128-bit registers, which count as defined.
func tracked(o *syntax.Operand) bool {
	return o.Var != nil && o.Var.Vector == 0 && o.Var.Type != syntax.B128
}

func allBits(o *syntax.Operand) uint64 { return lowBits(max(o.Var.Type.Bits(), 1)) }

func lowBits(n int) uint64 { return 1<<n - 1 }

// report tells of an undefined value that has reached a result in a lane of the running instruction.
func (c *checker) report(x *sim.Exec, lane int, from *origin, effect func() string) {
	kind, use := finding.Uninitialized, finding.Now(x, lane)
	if from.shuffles {
		kind = finding.Barrier
	}
	c.log.Report(kind, "", from.Event, use, func() string {
		return fmt.Sprintf("%s, and the value %s at %s", c.describe(from), effect(), c.log.Where(use))
	})
}

func (c *checker) describe(o *origin) string {
	who, where, what := c.log.Who(o.Event), c.log.Where(o.Event), "register "+o.register
	if o.shuffles {
		return fmt.Sprintf("%s shuffles at %s from lane %d, which takes no part in that shuffle", who, where, o.offset)
	} else if o.allocation != nil {
		what = finding.Element(o.allocation, o.offset, o.Instruction)
	}
	return fmt.Sprintf("%s reads %s at %s before anything has written it", who, what, where)
}
