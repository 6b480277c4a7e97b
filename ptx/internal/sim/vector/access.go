package vector

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
)

// Locate begins an access of so many bytes for each lane, and returns where its Window lies. An instruction
// that does no more must have a window that is Held.
func (b *Builder) Locate(base Register, size int) Row {
	window := b.allocate(int(unsafe.Sizeof(Window{})), nil)
	b.emit(either(base.Bits == 64, locate64, locate32), Op{a: b.rowOf(base.Operand), b: window, k: uint32(size - 1)})
	return window
}

// isQuad reports whether an access moves four words, as they are.
func isQuad(elements []Register, t syntax.Type) bool {
	return t.Bits() == 32 && len(elements) == 4 && !slices.ContainsFunc(elements, func(r Register) bool { return r.Bits != 32 })
}

func ofSize(t syntax.Type, kernels ...kernel) kernel {
	return kernels[bits.TrailingZeros(uint(t.Bytes()))&3]
}

// Load reads consecutive values of a type, and returns where the Window lies that tells the address from the base.
func (b *Builder) Load(elements []Register, t syntax.Type, base Register) Row {
	window := b.Locate(base, len(elements)*t.Bytes())
	if isQuad(elements, t) {
		b.emit(loadQuad, Op{})
	}
	for i, d := range elements {
		b.Set(d, b.produce(ofSize(t, load8, load16, load32, load64), Op{k: uint32(i * t.Bytes())}), t)
	}
	return window
}

// Store writes them, as Load reads them.
func (b *Builder) Store(elements []Register, t syntax.Type, base Register) Row {
	window := b.Locate(base, len(elements)*t.Bytes())
	if isQuad(elements, t) {
		b.emit(storeQuad, Op{})
	}
	for i, r := range elements {
		value := r.Operand
		if r.Bits > 32 || r.Bits < t.Bits() || r.Bits == 1 {
			value = b.As(r, t)
		}
		b.emit(ofSize(t, store8, store16, store32, store64), Op{a: b.rowOf(value), k: uint32(i * t.Bytes())})
	}
	return window
}

// AtomicAdd follows the Locate of a word. It adds a value, and gives a register what was there.
func (b *Builder) AtomicAdd(d Register, value Operand) {
	if d.Bits != 32 {
		b.Refuse()
	}
	b.emit(atomicAdd32, Op{d: d.row, a: b.rowOf(value)})
}

// Meet begins a collective, which the kernels do only for a whole warp that names itself as the members.
func (b *Builder) Meet(members Operand) {
	b.emit(requireUnwatched, Op{k: uint32(Collectives), b: -1})
	b.require(b.do(equal32, members, Word(allOnes)))
}

// Shuffle does a shfl in a mode such as mod.Up. The predicate p may be nil.
func (b *Builder) Shuffle(how mod.Modifier, d Register, p *Register, value, offset, limits Operand) {
	lane, segment := Lanes(), b.cut(b.do(rightU32, limits, Word(8)), 5)
	offset = b.cut(offset, 5)
	limit := b.do(blend32, lane, b.cut(limits, 5), segment)
	var source Operand
	switch how {
	case mod.Up:
		source = b.do(sub32, lane, offset)
	case mod.Down:
		source = b.do(add32, lane, offset)
	case mod.Bfly:
		source = b.do(xor32, lane, offset)
	default:
		source = b.do(blend32, lane, offset, segment)
	}
	valid := b.not(greaterS32, either(how == mod.Up, limit, source), either(how == mod.Up, source, limit))
	b.Set(d, b.do(permute32, value, b.do(select32, source, lane, valid)), syntax.B32)
	if p != nil {
		b.Set(*p, valid, syntax.Pred)
	}
}

// Vote does a vote in a mode such as mod.Any.
func (b *Builder) Vote(how mod.Modifier, d Register, predicate Operand) {
	ballot := b.do(spread32, predicate)
	switch how {
	case mod.Ballot:
		b.Set(d, ballot, syntax.B32)
	case mod.Any:
		b.Set(d, b.not(equal32, ballot, Word(0)), syntax.Pred)
	case mod.All:
		b.Set(d, b.do(equal32, ballot, Word(allOnes)), syntax.Pred)
	default:
		b.Set(d, b.do(greaterU32, Word(2), b.do(add32, ballot, Word(1))), syntax.Pred)
	}
}
