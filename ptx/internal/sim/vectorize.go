package sim

import (
	"slices"
	"unsafe"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
	"github.com/warpglass/warpglass/ptx/internal/sim/vector"
)

// vectorize lowers the instruction a second time, for the vector unit. Its first form has checked the operands,
// and does whatever this one refuses.
func (l *Lowering) vectorize(simulated bool) {
	v := l.vectors
	v.Begin(l.Defs, l.Uses)
	defer v.End()
	if !simulated {
		return
	}
	if l.Op == op.Bra {
		v.Branch(l.guardOperand(), l.out.invert, l.out.target, l.rejoinPC())
		return
	}
	if l.Guard != nil {
		v.Guard(l.guardOperand(), l.out.invert)
	}
	switch {
	case l.reach != nil && !l.reach.moves:
		l.vectorStrongAccess()
	case l.Op.In(op.Ld, op.Ldu, op.St):
		l.vectorAccess()
	case l.Op == op.Cvta:
		delta, t := l.conversionDelta(), l.Type()
		v.Set(l.vectorDest(l.Operand(0), t), v.Add(vector.Register{Operand: l.vectorSource(l.Operand(1), t), Bits: t.Bits()}, delta), t)
	case l.Op.In(op.Shfl, op.Vote, op.BarWarpSync):
		l.vectorCollective()
	case alu.Handles(l.Op) && l.Vector == 1:
		l.vectorArithmetic()
	}
}

func (l *Lowering) guardOperand() vector.Operand {
	if l.Guard == nil {
		return vector.Word(AllLanes)
	}
	return vector.At(vector.Row(l.out.guard))
}

// finishVectors gives each instruction its Ops.
func (b *builder) finishVectors() {
	code := b.vectors.Finish(b.fn.vectorRegisters(), b.fn.frameBytes)
	for pc, first := range code.First {
		b.fn.code[pc].vector = first
	}
	b.fn.adoptSeries(code)
}

func (b *builder) allocate(bytes int, words []uint32) vector.Row {
	at := Value{offset: uint32(b.fn.staticBytes), static: 1}
	b.fn.staticBytes += bytes
	if words != nil {
		b.fn.constants = append(b.fn.constants, constant{at, func(_ *Launch, row packed) { copy(unsafe.Slice((*uint32)(row.first), len(words)), words) }})
	}
	return at.vectorRow()
}

func (v Value) vectorRow() vector.Row {
	return vector.Row(v.offset) | -vector.Row(v.static)&vector.Static
}

func (v Value) operand() vector.Operand { return vector.At(v.vectorRow()) }

// launchConstant returns a row whose lanes hold what a launch decides.
func (l *Lowering) launchConstant(t syntax.Type, value func(*Launch) uint64) vector.Operand {
	v := l.staticRow(t)
	l.fn.constants = append(l.fn.constants, constant{v, func(k *Launch, row packed) { row.fill(value(k), AllLanes) }})
	return l.vectors.Uniform(v.vectorRow())
}

func (l *Lowering) vectorDest(o *syntax.Operand, t syntax.Type) vector.Register {
	if o.Kind == syntax.Sink {
		return vector.Register{Operand: l.vectors.Scratch(), Bits: t.Bits()}
	}
	return vector.Register{Operand: l.register(o).operand(), Bits: l.declaredType(o).Bits()}
}

func (l *Lowering) vectorSource(o *syntax.Operand, t syntax.Type) vector.Operand {
	value := l.vectors.As(l.vectorValue(o, t), t)
	if o.Not && t == syntax.Pred {
		return l.vectors.Not(value)
	} else if o.Not || o.Minus {
		return l.vectors.Refuse()
	}
	return value
}

// vectorValue returns an operand as it stands, which may be wider than its type.
func (l *Lowering) vectorValue(o *syntax.Operand, t syntax.Type) vector.Register {
	v := l.vectors
	typed := func(x vector.Operand) vector.Register { return vector.Register{Operand: x, Bits: t.Bits()} }
	switch o.Kind {
	case syntax.Reg:
		if o.Value == 0 && len(o.Selector) <= 1 {
			return l.vectorDest(o, t)
		}
	case syntax.Int, syntax.Float32, syntax.Float64:
		value := alu.Immediate(o, t)
		if t == syntax.Pred {
			value = -value
		} else if t.Bits() == 64 {
			return typed(vector.Long(value))
		}
		return typed(vector.Word(uint32(value)))
	case syntax.Special:
		return v.Widened(l.vectorSpecial(o), t)
	case syntax.Symbol:
		if l.inFrame(o.Var) {
			address, base := l.frameAddress(o), vector.FrameBase
			if address.formal >= 0 {
				base = vector.FrameArguments
			}
			return typed(v.Add(vector.Register{Operand: v.As(v.Widened(v.Fetch(base, 8*max(address.formal, 0)), t), t), Bits: t.Bits()}, address.offset))
		} else if l.uniform(o) == nil && t != syntax.Pred {
			return typed(v.Uniform(l.constant(o.Var, o.Value, t).vectorRow()))
		}
	}
	return typed(v.Refuse())
}

func (l *Lowering) vectorSpecial(o *syntax.Operand) vector.Operand {
	switch axis := axisOf(o.Selector); {
	case o.Name == "%tid":
		return l.vectors.Fetch(vector.ThreadIDs, axis*4*WarpSize)
	case o.Name == "%ctaid" && axis < 3:
		return l.vectors.Fetch(vector.BlockID, axis*4)
	case o.Name == "%ntid" || o.Name == "%nctaid":
		read := warpSpecial(o.Name, axis)
		return l.launchConstant(syntax.U32, func(k *Launch) uint64 { return read(&Exec{Launch: k}) })
	case o.Name == "%laneid":
		return vector.Lanes()
	}
	return l.vectors.Refuse()
}

// vectorFixed is vectorSource, but looks through a register that can only hold one number.
func (l *Lowering) vectorFixed(o *syntax.Operand) vector.Operand {
	if o.Kind == syntax.Reg && l.isConstant(o) && l.declaredType(o).Bits() == 32 && o.Value == 0 {
		o = &l.fn.Decoded.Code[l.onlyDefinition(o.Reg)].Operands[1]
	}
	return l.vectorSource(o, syntax.B32)
}

func (l *Lowering) vectorArithmetic() {
	v, fusions := l.vectors, l.fn.Decoded.Fusions()
	if fusion, fused := fusions.Of[l.pc]; fused && l.fuses() {
		l.vectorFusion(fusion)
		return
	}
	for i := 1; l.fuses() && fusions.Sums[l.pc] != nil && i < len(l.Operands); i++ {
		if kept, needed := l.keptFactor(l.pc, i); needed {
			v.Set(vector.Register{Operand: kept.operand(), Bits: l.Type().Bits()}, l.vectorSource(&l.Operands[i], l.Type()), l.Type())
		}
	}
	decoded, err := alu.DecodeFolded(l.withVectorsSpelledOut(), fusions.Folded[l.pc])
	if err != nil || l.Type().Bits() > 64 {
		v.Refuse()
		return
	}
	in := vector.Arithmetic{Form: l.Form, Folded: fusions.Folded[l.pc]}
	carry := vector.Register{Operand: l.fn.registers[l.fn.Decoded.Carry()].operand(), Bits: 32}
	for _, slot := range decoded.Dests {
		if slot.Operand == nil {
			in.Dests, in.Types = append(in.Dests, carry), append(in.Types, syntax.B32)
		} else {
			in.Dests, in.Types = append(in.Dests, l.vectorDest(slot.Operand, slot.Type)), append(in.Types, slot.Type)
		}
	}
	for _, slot := range decoded.Sources {
		if slot.Operand == nil {
			in.Sources = append(in.Sources, carry.Operand)
		} else {
			in.Sources = append(in.Sources, l.vectorSource(slot.Operand, slot.Type))
		}
	}
	if l.Op == op.Lop3 {
		in.Table = uint8(l.Operand(4).Value)
	}
	v.Compute(&in)
}

func (l *Lowering) vectorFusion(fusion ir.Fusion) {
	t, product := l.Type(), &l.fn.Decoded.Code[fusion.Product]
	factor := func(operand int) vector.Operand {
		if kept, needed := l.keptFactor(fusion.Product, operand); needed {
			return kept.operand()
		}
		return l.vectorSource(&product.Operands[operand], t)
	}
	f := vector.Fusion{
		Sum: l.Form, Product: product.Form, Folded: l.fn.Decoded.Fusions().Folded[fusion.Product],
		First: factor(1), Last: factor(len(product.Operands) - 1), Other: l.vectorSource(l.Operand(3-fusion.Operand), t),
	}
	f.NegateProduct, f.NegateOther = alu.Signs(l.Instruction, fusion)
	l.vectors.Set(l.vectorDest(l.Operand(0), t), l.vectors.Fused(f), t)
}

func (l *Lowering) vectorAccess() {
	v, t, stores := l.vectors, l.Type(), l.Op == op.St
	operands := l.Elements(l.Operand(int(bit(stores))))
	if t.Bits() > 64 || stores && slices.ContainsFunc(operands, func(o syntax.Operand) bool { return o.Kind == syntax.Sink || o.Not }) {
		return
	}
	elements := make([]vector.Register, len(operands))
	for i := range operands {
		if stores {
			elements[i] = l.vectorValue(&operands[i], t)
		} else {
			elements[i] = l.vectorDest(&operands[i], t)
		}
	}
	if l.reach == nil {
		l.vectorParameter(elements)
		return
	}
	move := v.Load
	if stores {
		move = v.Store
	}
	l.keepWindow(move(elements, t, l.vectorBase(l.Operand(int(bit(!stores))))))
}

// vectorStrongAccess lowers an atomic, or a load that may be a poll.
func (l *Lowering) vectorStrongAccess() {
	v, w, at := l.vectors, l.reach, int(bit(l.Root != op.Red))
	w.adds = w.site.defers && l.Has(mod.Add) && w.site.size == 4 && l.Type().IsInteger()
	if !w.adds {
		l.keepWindow(v.Locate(l.vectorBase(l.Operand(at)), w.site.size))
		return
	}
	found, value := vector.Register{Operand: v.Scratch(), Bits: 32}, l.vectorSource(l.Operand(at+1), l.Type())
	if at > 0 {
		found = l.vectorDest(l.Operand(0), l.Type())
	}
	l.keepWindow(v.Locate(l.vectorBase(l.Operand(at)), w.site.size))
	v.AtomicAdd(found, value)
}

func (l *Lowering) keepWindow(window vector.Row) {
	l.reach.at, l.reach.index = Value{offset: uint32(window &^ vector.Static), static: 1}, l.fn.windows
	l.out.window = l.reach
	l.fn.windows++
}

// vectorBase returns the row to which an address adds its constant.
func (l *Lowering) vectorBase(o *syntax.Operand) vector.Register {
	base := l.reach.address.Base
	if base.isMask {
		l.vectors.Refuse()
	} else if !o.UsesRegister() && o.Var != nil {
		symbol := *o
		symbol.Kind, symbol.Value, l.reach.prologue = syntax.Symbol, 0, l.prologue
		return l.vectorValue(&symbol, syntax.U64)
	}
	return vector.Register{Operand: base.operand(), Bits: 32 << bit(base.wide())}
}

// vectorParameter lowers a load of a kernel's parameter at a fixed place.
func (l *Lowering) vectorParameter(elements []vector.Register) {
	t := l.Type()
	index, offset := l.parameterOf(l.memorySite(Load, Weak))
	if index < 0 {
		return
	}
	l.vectors.Unwatched(vector.Parameters)
	for i, d := range elements {
		l.vectors.Set(d, l.launchConstant(t, func(k *Launch) uint64 { return Get(k.Arguments[index][offset+i*t.Bytes():], t.Bytes()) }), t)
	}
}

func (l *Lowering) vectorCollective() {
	v, members := l.vectors, vector.Word(AllLanes)
	if l.Has(mod.Sync) {
		members = l.vectorFixed(l.Operand(len(l.Operands) - 1))
	}
	v.Meet(members)
	switch l.Op {
	case op.Shfl:
		d, p := l.resultPair()
		var holds *vector.Register
		if p != nil {
			holds = new(l.vectorDest(p, syntax.Pred))
		}
		v.Shuffle(l.OneOf(mod.Up, mod.Down, mod.Bfly, mod.Idx), l.vectorDest(d, syntax.B32), holds,
			l.vectorSource(l.Operand(1), syntax.B32), l.vectorFixed(l.Operand(2)), l.vectorFixed(l.Operand(3)))
	case op.Vote:
		v.Vote(l.OneOf(mod.All, mod.Any, mod.Uni, mod.Ballot), l.vectorDest(l.Operand(0), l.Type()), l.vectorSource(l.Operand(1), syntax.Pred))
	}
}
