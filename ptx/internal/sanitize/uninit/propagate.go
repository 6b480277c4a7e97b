package uninit

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

const everyBit = 1<<64 - 1

// propagate follows an instruction that is about to read something undefined.
func (c *checker) propagate(x *sim.Exec, p *plan, mask uint32) {
	var guards [sim.WarpSize]value
	for rest := x.Active; rest != 0; rest &= rest - 1 {
		lane := sim.FirstLane(rest)
		guards[lane] = c.read(x, p.Guard, lane)
	}
	switch p.rule {
	case shuffle:
		c.shuffle(x, p, mask)
	case votes, multiplies:
		all := c.acrossLanes(x, p, mask)
		for rest := mask; rest != 0; rest &= rest - 1 {
			c.spoil(p, sim.FirstLane(rest), all)
		}
	default:
		for rest := mask; rest != 0; rest &= rest - 1 {
			c.propagateLane(x, p, sim.FirstLane(rest))
		}
	}
	for lane, guard := range guards {
		switch {
		case guard.bits == 0:
		case p.rule == jumps || len(p.results) == 0:
			c.report(x, lane, guard.origin, func() string { return "decides whether " + p.Root.String() + " is executed" })
		default:
			c.spoil(p, lane, guard)
		}
	}
}

// spoil makes a lane's results wholly undefined if any bit of a value is, and otherwise defined.
func (c *checker) spoil(p *plan, lane int, by value) {
	if by.bits != 0 {
		by = value{everyBit, by.origin.usedInComputing()}
	}
	for _, o := range p.results {
		c.write(o, lane, by)
	}
}

func (c *checker) readAll(x *sim.Exec, operands []*syntax.Operand, lane int) (all value) {
	for _, o := range operands {
		all.add(c.read(x, o, lane))
	}
	return all
}

func (c *checker) propagateLane(x *sim.Exec, p *plan, lane int) {
	switch p.rule {
	case moves, masks:
		c.evaluate(x, p, lane)
	case jumps:
		if v := c.readAll(x, p.sources, lane); v.bits != 0 {
			c.report(x, lane, v.origin, func() string { return "decides a branch" })
		}
	case accesses:
		if v := c.readAll(x, p.addresses, lane); v.bits != 0 {
			c.report(x, lane, v.origin, func() string { return "is used in an address" })
		}
		c.spoil(p, lane, value{})
	default:
		c.spoil(p, lane, c.readAll(x, p.sources, lane))
	}
}

// fillings are tried in place of undefined bits. The result's bits that ever change are undefined.
var fillings = [...]uint64{0, everyBit, 0x3c55_3d96_3e69_3fa5, 0xc3aa_c269_c196_c05a}

// evaluate asks the instruction itself where its undefined bits go.
func (c *checker) evaluate(x *sim.Exec, p *plan, lane int) {
	var known alu.Values
	var undefined [alu.MaxSlots]value
	for i, slot := range p.op.Sources {
		switch o := slot.Operand; {
		case o == nil:
		case o.Kind == syntax.Reg:
			undefined[i] = c.read(x, o, lane)
			known[i] = x.Frame.Register(o.Reg, 0, lane) &^ undefined[i].bits
		case o.Kind == syntax.Int || o.Kind == syntax.Float32 || o.Kind == syntax.Float64:
			known[i] = alu.Immediate(o, slot.Type)
		}
	}
	var results [alu.MaxSlots]value
	// Each source is varied by itself, to learn whose origin the result has, and then all together.
	for varied := range len(p.op.Sources) + 1 {
		if varied < len(p.op.Sources) && undefined[varied].bits == 0 {
			continue
		}
		var first alu.Values
		for n, filling := range fillings {
			sources, from := known, (*origin)(nil)
			for i := range p.op.Sources {
				if (i == varied || varied == len(p.op.Sources)) && undefined[i].bits != 0 {
					sources[i], from = sources[i]|filling&undefined[i].bits, undefined[i].origin
				}
			}
			got := p.op.Eval(sources)
			if n == 0 {
				first = got
			}
			for i := range p.op.Dests {
				if changed := got[i] ^ first[i]; changed != 0 {
					results[i].add(value{changed, from})
				}
			}
		}
	}
	for i, slot := range p.op.Dests {
		if results[i].bits != 0 && p.rule == masks {
			results[i].origin = results[i].origin.usedInComputing()
		}
		c.write(slot.Operand, lane, results[i])
	}
}

// acrossLanes returns what spoils the results of a vote or of a matrix instruction. Rows that are
// only padding are often undefined, so a matrix counts only if all of it is.
func (c *checker) acrossLanes(x *sim.Exec, p *plan, mask uint32) (all value) {
	for i := 1; i < len(p.Operands); i++ {
		v, whole := c.readMatrix(x, elements(p.Instruction, i), mask)
		if whole || p.rule == votes {
			all.add(v)
		}
	}
	return all
}

func (c *checker) readMatrix(x *sim.Exec, registers []syntax.Operand, mask uint32) (all value, whole bool) {
	whole = true
	for i := range registers {
		for rest := mask; rest != 0; rest &= rest - 1 {
			v := c.read(x, &registers[i], sim.FirstLane(rest))
			all.add(v)
			whole = whole && v.bits != 0
		}
	}
	return all, whole
}

func (c *checker) shuffle(x *sim.Exec, p *plan, mask uint32) {
	in := p.Instruction
	if len(in.Operands) < 4 {
		return
	}
	number := func(i, lane int) uint64 {
		if o := &in.Operands[i]; o.Kind == syntax.Reg {
			return x.Frame.Register(o.Reg, 0, lane)
		}
		return in.Operands[i].Value
	}
	var got [sim.WarpSize]value
	mode := in.OneOf(mod.Up, mod.Down, mod.Bfly)
	for rest := mask; rest != 0; rest &= rest - 1 {
		lane, members := sim.FirstLane(rest), mask
		if len(in.Operands) > 4 {
			members = uint32(number(4, lane))
		}
		source, _ := sim.ShuffleSource(mode, lane, number(2, lane), number(3, lane))
		switch which := c.read(x, &in.Operands[2], lane); {
		case which.bits != 0:
			got[lane] = value{everyBit, which.origin}
		case (members&x.Partners())>>source&1 == 0:
			got[lane] = value{everyBit, &origin{Event: finding.Now(x, lane), shuffles: true, offset: int64(source), computed: true}}
		case mask>>source&1 != 0:
			got[lane] = c.read(x, &in.Operands[1], source)
		}
	}
	for rest := mask; rest != 0; rest &= rest - 1 {
		lane := sim.FirstLane(rest)
		c.spoil(p, lane, value{})
		if len(p.results) > 0 {
			c.write(p.results[0], lane, got[lane])
		}
	}
}
