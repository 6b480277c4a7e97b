package vector

import (
	"slices"
	"unsafe"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// lanes is the contents of a row of either width.
type lanes [64]uint32

const rowBytes = int(unsafe.Sizeof(lanes{}))

// Operand is a row, or a value that is known already and gets a row only if a kernel has to read it.
type Operand struct {
	row    Row
	known  bool
	splat  uint64 // what each 64 bits of a known one hold
	uneven *lanes // unless they differ
}

// At returns the operand that lies in a row.
func At(row Row) Operand { return Operand{row: row} }

// Word returns an operand with a 32-bit value in each lane. As a predicate it has those bits.
func Word(value uint32) Operand { return Long(uint64(value)<<32 | uint64(value)) }

// Long returns an operand with a 64-bit value in each lane.
func Long(value uint64) Operand { return Operand{known: true, splat: value} }

func eachLane(value func(lane int) uint32) Operand {
	contents := new(lanes)
	for lane := range 32 {
		contents[lane] = value(lane)
	}
	return Operand{known: true, uneven: contents}
}

func (o Operand) contents() (all lanes) {
	if o.uneven != nil {
		return *o.uneven
	}
	for i := range all {
		all[i] = uint32(o.splat >> (i % 2 * 32))
	}
	return all
}

const allOnes = 1<<32 - 1

// Register is an operand and the bits that its values may have, which is 1 for a predicate.
type Register struct {
	Operand
	Bits int
}

// step is an Op that has no place yet.
type step struct {
	Op
	kernel kernel
}

// instruction is what has been built for one.
type instruction struct {
	start, end int     // of its steps, which are none if it was refused
	defs, uses []int32 // registers
}

// Builder turns a function's instructions into Ops, one after another.
type Builder struct {
	allocate     func(bytes int, words []uint32) Row
	steps        []step
	instructions []instruction
	constants    map[lanes]Row
	settled      map[Row]*lanes // the rows that never change, with their contents if those are known
	scratch      []Row
	flushes      bool // the last arithmetic on f32 had .ftz

	// Of the present instruction.
	scratchUsed int
	refused     bool
	guarded     bool
	mode        mode
}

// NewBuilder returns a builder for so many instructions. Allocate returns new static memory, which begins with some
// words, or with zeros if they are nil.
func NewBuilder(instructions int, allocate func(bytes int, words []uint32) Row) *Builder {
	return &Builder{
		allocate: allocate, steps: make([]step, 0, instructions*3/2), instructions: make([]instruction, 0, instructions),
		constants: map[lanes]Row{}, settled: map[Row]*lanes{},
	}
}

// Begin starts the next instruction, which writes and reads the registers with these numbers.
func (b *Builder) Begin(defs, uses []int32) {
	b.instructions = append(b.instructions, instruction{start: len(b.steps), defs: defs, uses: uses})
	b.scratchUsed, b.refused, b.guarded, b.mode = 0, false, false, nearest
}

// Refuse leaves the present instruction to its definition. Building it may go on, to no effect.
func (b *Builder) Refuse() Operand {
	b.refused = true
	return Operand{}
}

// End finishes an instruction. One that has no Ops is refused.
func (b *Builder) End() {
	in := &b.instructions[len(b.instructions)-1]
	if b.refused || b.guarded && len(b.steps) == in.start+1 {
		b.steps = b.steps[:in.start]
	}
	in.end = len(b.steps)
}

// Uniform returns the operand in a static row whose lanes all hold one value for as long as a launch lasts.
func (b *Builder) Uniform(row Row) Operand {
	b.settled[row] = nil
	return At(row)
}

// Guard limits the instruction to the lanes in which a predicate, xored with invert, holds. It comes first.
func (b *Builder) Guard(predicate Operand, invert uint32) {
	b.guarded = true
	b.emit(guard, Op{a: b.rowOf(predicate), k: invert})
}

// Branch is a whole instruction, whose predicate is like that of Guard. Lanes that part at it meet at the
// instruction joint, which is -1 if they never do.
func (b *Builder) Branch(predicate Operand, invert uint32, target, joint int32) {
	b.emit(branch, Op{a: b.rowOf(predicate), k: invert, b: Row(target), d: Row(joint)})
}

// Unwatched leaves the instruction to its definition while an event is watched.
func (b *Builder) Unwatched(event Watch) { b.emit(requireUnwatched, Op{k: uint32(event)}) }

// require leaves the instruction to its definition unless a predicate holds in all its lanes. It must
// come before the instruction has changed anything.
func (b *Builder) require(predicate Operand) {
	if !predicate.known || predicate.contents()[0] != allOnes {
		b.emit(require, Op{a: b.rowOf(predicate)})
	}
}

func (b *Builder) emit(k kernel, o Op) {
	o.pc = int32(len(b.instructions) - 1)
	b.steps = append(b.steps, step{o, k})
}

func (b *Builder) rowOf(o Operand) Row {
	if !o.known {
		return o.row
	}
	contents := o.contents()
	row, has := b.constants[contents]
	if !has {
		kept := contents
		row = b.allocate(rowBytes, kept[:])
		b.constants[contents], b.settled[row] = row, &kept
	}
	return row
}

// Scratch returns a row that lasts for the present instruction.
func (b *Builder) Scratch() Operand {
	if b.scratchUsed == len(b.scratch) {
		b.scratch = append(b.scratch, b.allocate(rowBytes, nil))
	}
	b.scratchUsed++
	return At(b.scratch[b.scratchUsed-1])
}

// produce emits an Op whose result goes to a scratch row.
func (b *Builder) produce(k kernel, o Op) Operand {
	result := b.Scratch()
	o.d = result.row
	b.emit(k, o)
	return result
}

// do applies a kernel that depends on its sources alone.
func (b *Builder) do(k kernel, sources ...Operand) Operand { return b.apply(k, Op{}, sources) }

// not is do for a comparison, negated.
func (b *Builder) not(k kernel, x, y Operand) Operand { return b.apply(k, Op{c: -1}, []Operand{x, y}) }

func (b *Builder) apply(k kernel, o Op, sources []Operand) Operand {
	o.k = uint32(b.mode)
	if known := fold(k, o, sources); known != nil {
		return Operand{known: true, uneven: known}
	}
	for i, source := range sources {
		*o.source(i) = b.rowOf(source)
	}
	return b.produce(k, o)
}

func (o *Op) source(i int) *Row { return [...]*Row{&o.a, &o.b, &o.c}[i] }

// fold runs a kernel now, if all its sources are known.
func fold(k kernel, o Op, sources []Operand) *lanes {
	if slices.ContainsFunc(sources, func(source Operand) bool { return !source.known }) {
		return nil
	}
	frame := make([]lanes, 1+len(sources)) // the result lies in it, so it is on the heap, where it does not move
	for i, source := range sources {
		frame[1+i], *o.source(i) = source.contents(), Row((1+i)*rowBytes)
	}
	o.address = addressOf(k)
	m, ops := Machine{Frame: uintptr(unsafe.Pointer(&frame[0])), Active: allOnes}, [...]Op{o, {pc: 1}}
	if m.Run(&ops[0], 1, -1) == 0 {
		return nil
	}
	return &frame[0]
}

// As returns a register's value as a type, which may be narrower.
func (b *Builder) As(r Register, t syntax.Type) Operand {
	n := t.Bits()
	if n > r.Bits || r.Bits > 64 || (n == 1) != (r.Bits == 1) {
		return b.Refuse()
	}
	if r.Bits == 64 && n < 64 {
		r = Register{b.do(low64, r.Operand), 32}
	}
	if n < r.Bits {
		return b.cut(r.Operand, n)
	}
	return r.Operand
}

// cut keeps the low n bits of a 32-bit value, if it has more.
func (b *Builder) cut(x Operand, n int) Operand {
	if n >= 32 {
		return x
	}
	return b.do(and32, x, Word(1<<n-1))
}

// extend turns a value of some bits into one of as many or more.
func (b *Builder) extend(x Operand, from, to int, signed bool) Operand {
	if from == to {
		return x
	}
	if signed && from < 32 {
		shift := Word(uint32(32 - from))
		x = b.cut(b.do(rightS32, b.do(left32, x, shift), shift), to)
	}
	if to == 64 {
		return b.do(either(signed, widenS32, widenU32), x)
	}
	return x
}

func either[T any](first bool, x, y T) T {
	if first {
		return x
	}
	return y
}

func isSigned(t syntax.Type) bool { return t.Class() == syntax.Signed }

// Set writes a value of a type to a register, which may be wider. The value must not be used again.
func (b *Builder) Set(d Register, value Operand, t syntax.Type) {
	if t.Bits() > d.Bits || d.Bits > 64 || (t.Bits() == 1) != (d.Bits == 1) {
		b.Refuse()
		return
	}
	value = b.extend(value, t.Bits(), d.Bits, isSigned(t))
	last := len(b.steps) - 1
	switch {
	case b.scratchUsed > 0 && last >= 0 && value == At(b.scratch[b.scratchUsed-1]) && b.steps[last].d == value.row:
		b.steps[last].d = d.row
	case d.Bits == 1:
		b.emit(orMasks, Op{d: d.row, a: b.rowOf(value), b: b.rowOf(value)})
	default:
		b.emit(either(d.Bits == 64, move64, move32), Op{d: d.row, a: b.rowOf(value)})
	}
}

// Not negates a predicate.
func (b *Builder) Not(predicate Operand) Operand { return b.do(xorMasks, predicate, Word(allOnes)) }

// Add returns an operand of 32 or 64 bits plus a number.
func (b *Builder) Add(r Register, n uint64) Operand {
	switch {
	case n == 0:
		return r.Operand
	case r.Bits == 64:
		return b.do(add64, r.Operand, Long(n))
	}
	return b.do(add32, r.Operand, Word(uint32(n)))
}

// Widened returns a 32-bit operand as a register that can be read as a type.
func (b *Builder) Widened(x Operand, t syntax.Type) Register {
	n := max(t.Bits(), 32)
	return Register{b.extend(x, 32, n, false), n}
}

// Fetch returns the word at an offset in a source, or for ThreadIDs, the row.
func (b *Builder) Fetch(from Source, offset int) Operand {
	return b.produce(either(from == ThreadIDs, fetchRow, fetchWord), Op{b: Row(from), k: uint32(offset)})
}

// Lanes returns each lane's number.
func Lanes() Operand { return eachLane(func(lane int) uint32 { return uint32(lane) }) }
