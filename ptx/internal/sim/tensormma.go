package sim

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/numeric/matrix"
)

// tensorMultiply is a lowered tcgen05.mma. The addresses that its form lacks are nil.
type tensorMultiply struct {
	d, a, metadata    *Address
	scales            [2]*Address
	tiles             [2]Value // the descriptors of A and B
	descriptor        Value
	disabled          []Value
	accumulate, zeros Value
	shrink            int
	site              *Site
}

func lowerTensorMultiply(l *Lowering) Op {
	l.Choose(mod.KindF16, mod.KindTf32, mod.KindF8f6f4, mod.KindI8, mod.KindMxf8f6f4, mod.KindMxf4, mod.KindMxf4nvf4)
	taken := 2
	next := func() int { taken++; return taken }
	m := &tensorMultiply{d: l.tensorAddress(0), zeros: l.Constant(0), site: newPort(Load, syntax.Shared, matrix.ChunkBytes)}
	if l.Operand(1).Kind == syntax.Address {
		m.a = l.tensorAddress(1)
	} else {
		m.tiles[0] = l.Source(l.Operand(1), syntax.B64)
	}
	m.tiles[1] = l.Source(l.Operand(2), syntax.B64)
	if l.Has(mod.Sp) {
		m.metadata = l.tensorAddress(next())
	}
	m.descriptor = l.Source(l.Operand(next()), syntax.B32)
	if l.Has(mod.BlockScale) {
		m.scales = [2]*Address{l.tensorAddress(next()), l.tensorAddress(next())}
	} else if l.Operand(taken+1).Kind == syntax.Vector {
		m.disabled = l.Sources(l.Operand(next()), syntax.B32)
	}
	m.accumulate = l.Source(l.Operand(next()), syntax.Pred)
	if last := next(); last < len(l.Operands) && l.Has(mod.Ws) {
		m.zeros = l.Source(l.Operand(last), syntax.B64)
	} else if last < len(l.Operands) {
		m.shrink = int(l.Operand(last).Value & 15)
	}
	return eachThread(m.issue)
}

// issue multiplies in each block of the group. Each has its own rows of A and D, and lends its half of B to both.
func (m *tensorMultiply) issue(x *Exec, lane int) {
	descriptor, blocks := x.row(m.descriptor).get(lane), x.ctaGroup(lane)
	p, err := matrix.NewTensorProduct(x.Decoded().Form, uint32(descriptor))
	x.checkDescriptor(lane, "the instruction descriptor", descriptor, err)
	o := matrix.TensorOperands{Shrink: m.shrink, Zeros: matrix.ZeroColumns(x.row(m.zeros).get(lane))}
	read := func(elements []uint64, operand, more int, b *Block) []uint64 {
		descriptor := x.row(m.tiles[operand]).get(lane)
		tile, err := p.Tile(operand, descriptor, more)
		x.checkDescriptor(lane, [...]string{"A's descriptor", "B's descriptor"}[operand], descriptor, err)
		return x.appendTile(elements, m.site, lane, b, &tile)
	}
	for _, b := range blocks {
		o.B = read(o.B, 1, o.Zeros.Shift(), b)
	}
	for i, b := range blocks {
		cells := func(name string, kind AccessKind, a *Address) matrix.Cells {
			if a == nil {
				return nil
			}
			return x.cells(lane, name, kind, b, a.Of(x, lane))
		}
		if o.TensorA = cells("A", Load, m.a); m.a == nil {
			o.A = read(o.A[:0], 0, 0, b)
		}
		o.Metadata = cells("A's metadata", Load, m.metadata)
		o.Scales = [2]matrix.Cells{cells("A's scale", Load, m.scales[0]), cells("B's scale", Load, m.scales[1])}
		if x.row(m.accumulate).get(lane) != 0 {
			o.C = cells("C", Load, m.d)
		}
		o.D = cells("D", Store, m.d)
		firstLane, _ := matrix.TensorAddress(m.d.Of(x, lane))
		for quarter := 0; quarter < matrix.Quarters && i*matrix.Quarters+quarter < len(m.disabled); quarter++ {
			o.Disabled[quarter] = uint32(x.row(m.disabled[i*matrix.Quarters+quarter]).get(lane)) >> firstLane
		}
		x.matrices.MultiplyTensors(p, &o)
		if m.a != nil && x.Decoded().Has(mod.Ashift) {
			shifted := cells("A, shifted", Store, m.a)
			for quarter := range matrix.Quarters {
				matrix.ShiftDown(shifted, quarter*WarpSize)
			}
		}
	}
}
