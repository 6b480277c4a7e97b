package sim

import (
	"math/bits"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
)

// resultPair returns the d and p of a first operand d|p; p is nil if it is left out.
func (l *Lowering) resultPair() (d, p *syntax.Operand) {
	first := l.Operand(0)
	if first.Kind == syntax.Pair && len(first.Items) == 2 {
		return &first.Items[0], &first.Items[1]
	}
	return first, nil
}

// ShuffleSource returns the lane that a lane reads in a mode such as mod.Up, and whether that lies within its segment.
func ShuffleSource(mode mod.Modifier, lane int, b, c uint64) (int, bool) {
	offset, segment := int(b&31), int(c>>8&31)
	limit := lane&segment | int(c&31)&^segment
	var source int
	switch mode {
	case mod.Up:
		source = lane - offset
		if source >= limit {
			return source, true
		}
		return lane, false
	case mod.Down:
		source = lane + offset
	case mod.Bfly:
		source = lane ^ offset
	default:
		source = lane&segment | offset&^segment
	}
	if source <= limit {
		return source, true
	}
	return lane, false
}

// shufflePattern remembers the sources for the last b and c that a whole warp agreed on.
type shufflePattern struct {
	b, c    uint64
	mode    mod.Modifier
	sources [WarpSize]uint8
	valid   uint32
}

func (p *shufflePattern) set(mode mod.Modifier, b, c uint64) {
	*p = shufflePattern{b: b, c: c, mode: mode}
	for lane := range WarpSize {
		source, valid := ShuffleSource(mode, lane, b, c)
		p.sources[lane] = uint8(source)
		p.valid |= bit(valid) << lane
	}
}

func lowerShuffle(l *Lowering) Op {
	mode := l.Choose(mod.Up, mod.Down, mod.Bfly, mod.Idx)
	constant := l.isConstant(l.Operand(2)) && l.isConstant(l.Operand(3))
	c := &collective{compute: func(x *Exec, g *group, lanes uint32) {
		if lanes == AllLanes && g.a.high|g.result.high == 0 && (constant || g.b.uniform() && g.c.uniform()) {
			pattern, b, c := &x.shuffles[uint(x.PC)%uint(len(x.shuffles))], g.b.get(0), g.c.get(0)
			if pattern.mode != mode || pattern.b != b || pattern.c != c {
				pattern.set(mode, b, c)
			}
			permute((*[WarpSize]uint32)(g.result.first), (*[WarpSize]uint32)(g.a.first), &pattern.sources)
			g.holds = pattern.valid
			return
		}
		for ; lanes != 0; lanes &= lanes - 1 {
			lane := FirstLane(lanes)
			source, valid := ShuffleSource(mode, lane, g.b.get(lane), g.c.get(lane))
			g.result.set(lane, g.a.get(source))
			g.holds |= bit(valid) << lane
		}
	}}
	for i := range 3 {
		c.sources = append(c.sources, l.Source(l.Operand(i+1), syntax.B32))
	}
	d, p := l.resultPair()
	return l.lowerCollective(c, d, p)
}

func lowerVote(l *Lowering) Op {
	mode := l.Choose(mod.All, mod.Any, mod.Uni, mod.Ballot)
	c := &collective{compute: func(_ *Exec, g *group, lanes uint32) {
		ballot := g.a.odd() & lanes
		switch {
		case mode == mod.Ballot:
			g.result.fill(uint64(ballot), lanes)
		case ballot == lanes, mode == mod.Any && ballot != 0, mode == mod.Uni && ballot == 0:
			g.holds |= lanes
		}
	}}
	c.sources = []Value{l.Source(l.Operand(1), syntax.Pred)}
	if mode == mod.Ballot {
		return l.lowerCollective(c, l.Operand(0), nil)
	}
	return l.lowerCollective(c, nil, l.Operand(0))
}

func lowerMatch(l *Lowering) Op {
	all := l.Choose(mod.All, mod.Any) == mod.All
	c := &collective{compute: func(_ *Exec, g *group, lanes uint32) {
		for rest := lanes; rest != 0; {
			alike := g.a.equal(g.a.get(FirstLane(rest))) & lanes
			if all && alike != lanes {
				g.result.fill(0, lanes)
				return
			}
			g.result.fill(uint64(alike), alike)
			rest &^= alike
		}
		g.holds |= lanes
	}}
	c.sources = []Value{l.Source(l.Operand(1), l.Type())}
	d, p := l.resultPair()
	return l.lowerCollective(c, d, p)
}

func lowerRedux(l *Lowering) Op {
	combine, float := l.combiner(false), l.Type() == syntax.F32
	c := &collective{compute: func(_ *Exec, g *group, lanes uint32) {
		total := g.a.get(FirstLane(lanes))
		if float {
			total = combine(total, total, 0) // so that .abs applies to a lone lane too
		}
		for rest := lanes & (lanes - 1); rest != 0; rest &= rest - 1 {
			total = combine(total, g.a.get(FirstLane(rest)), 0)
		}
		g.result.fill(uint64(uint32(total)), lanes)
	}}
	c.sources = []Value{l.Source(l.Operand(1), l.Type())}
	return l.lowerCollective(c, l.Operand(0), nil)
}

func (l *Lowering) combiner(global bool) func(old, b, c uint64) uint64 {
	combine, err := alu.Combiner(l.Form, global)
	if err != nil {
		panic(refusal(err.Error()))
	}
	return combine
}

func lowerElect(l *Lowering) Op {
	d, p := l.resultPair()
	return l.lowerCollective(&collective{compute: func(_ *Exec, g *group, lanes uint32) {
		g.result.fill(uint64(bits.TrailingZeros32(lanes)), lanes)
		g.holds |= lanes & -lanes
	}}, d, p)
}

func lowerWarpBarrier(l *Lowering) Op {
	return l.lowerCollective(&collective{object: WarpBarrier, compute: func(*Exec, *group, uint32) {}}, nil, nil)
}

func lowerActiveMask(l *Lowering) Op {
	d := l.Dest(l.Operand(0), syntax.B32)
	return Op{Run: func(x *Exec, mask uint32) { x.row(d).fill(uint64(mask), mask) }}
}
