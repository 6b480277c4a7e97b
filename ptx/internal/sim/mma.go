package sim

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/numeric/matrix"
)

func registerMultiply() { Register(lowerMultiply, "mma", "wmma.mma") }

var tensorUnitKey = NewKey()

// tensorUnit holds the layouts and the working room that a machine's matrix instructions share.
type tensorUnit struct {
	multipliers map[*syntax.Mnemonic]*multiplier
	tileLayouts map[[2]int]*matrix.Fragment
}

// Clone implements State. Nothing in the unit outlasts an instruction, so snapshots share it.
func (u *tensorUnit) Clone() (State, int) { return u, 0 }

func (l *Lowering) tensorUnit() *tensorUnit {
	unit, _ := l.kernel.machine.Attached(tensorUnitKey).(*tensorUnit)
	if unit == nil {
		unit = &tensorUnit{map[*syntax.Mnemonic]*multiplier{}, map[[2]int]*matrix.Fragment{}}
		l.kernel.machine.Attach(tensorUnitKey, unit)
	}
	return unit
}

func (u *tensorUnit) tiles(count int, transposed bool) *matrix.Fragment {
	key := [2]int{count, int(bit(transposed))}
	if u.tileLayouts[key] == nil {
		u.tileLayouts[key] = matrix.Tiles(count, transposed)
	}
	return u.tileLayouts[key]
}

type multiplier = matrix.Work

func (l *Lowering) multiplier() *multiplier {
	unit := l.tensorUnit()
	if unit.multipliers[l.Mnemonic] == nil {
		p, err := matrix.NewProduct(ir.NewForm(l.Mnemonic))
		if err != nil {
			l.Refusef("%v", err)
		}
		unit.multipliers[l.Mnemonic] = &multiplier{Product: p}
	}
	return unit.multipliers[l.Mnemonic]
}

// denseA returns a function that gives the whole of A, once its stored elements have been read.
// A sparse product has its metadata and selector from operand i on.
func (l *Lowering) denseA(m *multiplier, i int) func(x *Exec) {
	if !m.Sparse {
		return func(*Exec) {}
	}
	metadata, selector := l.Source(l.Operand(i), syntax.B32), l.Source(l.Operand(i+1), syntax.B32)
	return func(x *Exec) { m.Expand(x.Row(metadata), int(x.Row(selector)[0])) }
}

func lowerMultiply(l *Lowering) Op {
	m := l.multiplier()
	d, c := l.fragment(m.D, l.Operand(0), l.Dests), l.fragment(m.C, l.Operand(3), l.Sources)
	a, b := l.fragment(m.A, l.Operand(1), l.Sources), l.fragment(m.B, l.Operand(2), l.Sources)
	dense := l.denseA(m, 4)
	return wholeWarp(func(x *Exec) {
		m.Begin(m.Product)
		a.read(x, m.Left)
		b.read(x, m.Top)
		c.read(x, m.Sums)
		dense(x)
		m.Multiply()
		d.write(x, m.Sums)
	})
}
