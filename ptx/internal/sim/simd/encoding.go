package simd

import (
	"encoding/binary"
	"strings"
)

// code is some WebAssembly instructions, mostly an expression.
type code string

func join(parts ...code) code { return joined(parts, "") }

// joined puts something after some parts. It allocates once, since emitting code is little else.
func joined(parts []code, last code) code {
	size := len(last)
	for _, part := range parts {
		size += len(part)
	}
	var all strings.Builder
	all.Grow(size)
	for _, part := range parts {
		all.WriteString(string(part))
	}
	all.WriteString(string(last))
	return code(all.String())
}

func unsigned[T ~int | ~uint32 | ~uintptr](n T) code {
	var room [binary.MaxVarintLen32]byte
	return code(binary.AppendUvarint(room[:0], uint64(n)))
}

func signed(n int64) code {
	var room [binary.MaxVarintLen64]byte
	encoded := room[:0]
	for ; n < -64 || n >= 64; n >>= 7 {
		encoded = append(encoded, byte(n)|0x80)
	}
	return code(append(encoded, byte(n)&0x7f))
}

func i32[T ~int | ~int32 | ~uint32 | ~uintptr](n T) code { return "\x41" + signed(int64(int32(n))) }

func i64[T ~int | ~uint64](n T) code { return "\x42" + signed(int64(n)) }

// valueType is the type of a local or of a block's result.
type valueType code

const (
	noResult valueType = "\x40"
	typeI32  valueType = "\x7f"
	typeI64  valueType = "\x7e"
	typeV128 valueType = "\x7b"
)

// opcode is an instruction that has no immediate.
type opcode code

func (o opcode) of(operands ...code) code { return joined(operands, code(o)) }

const (
	blockStart opcode = "\x02"
	loopStart  opcode = "\x03"
	ifStart    opcode = "\x04"
	otherwise  opcode = "\x05"
	end        opcode = "\x0b"
	br         opcode = "\x0c"
	brIf       opcode = "\x0d"
	brTable    opcode = "\x0e"
	ret        opcode = "\x0f"
	callOp     opcode = "\x10"
	drop       opcode = "\x1a"
	choose     opcode = "\x1b" // the first operand if the third is not zero

	i32Eqz    opcode = "\x45"
	i32Eq     opcode = "\x46"
	i32Ne     opcode = "\x47"
	i32LtU    opcode = "\x49"
	i32Ctz    opcode = "\x68"
	i32Popcnt opcode = "\x69"
	i32Add    opcode = "\x6a"
	i32Sub    opcode = "\x6b"
	i32Mul    opcode = "\x6c"
	i32And    opcode = "\x71"
	i32Or     opcode = "\x72"
	i32Xor    opcode = "\x73"
	i32Shl    opcode = "\x74"
	i32ShrU   opcode = "\x76"
	i32Wrap   opcode = "\xa7"

	i64LtU     opcode = "\x54"
	i64GeU     opcode = "\x5a"
	i64Clz     opcode = "\x79"
	i64Popcnt  opcode = "\x7b"
	i64Add     opcode = "\x7c"
	i64Sub     opcode = "\x7d"
	i64Mul     opcode = "\x7e"
	i64DivS    opcode = "\x7f"
	i64DivU    opcode = "\x80"
	i64RemS    opcode = "\x81"
	i64RemU    opcode = "\x82"
	i64And     opcode = "\x83"
	i64Or      opcode = "\x84"
	i64Shl     opcode = "\x86"
	i64ShrS    opcode = "\x87"
	i64ShrU    opcode = "\x88"
	i64ExtendS opcode = "\xac"
	i64ExtendU opcode = "\xad"

	i32x4Splat   opcode = "\xfd\x11"
	i64x2Splat   opcode = "\xfd\x12"
	v128AnyTrue  opcode = "\xfd\x53"
	i32x4Bitmask opcode = "\xfd\xa4\x01"
)

// memoryOp is a load or a store.
type memoryOp code

// at takes the address, and for a store the value.
func (o memoryOp) at(offset uintptr, operands ...code) code {
	return joined(operands, code(o)+"\x00"+unsigned(offset))
}

const (
	i32Load     memoryOp = "\x28"
	i64Load     memoryOp = "\x29"
	i32Load8    memoryOp = "\x2d"
	i64Load8    memoryOp = "\x31"
	i64Load16   memoryOp = "\x33"
	i64Load32S  memoryOp = "\x34"
	i64Load32   memoryOp = "\x35"
	i32Store    memoryOp = "\x36"
	i64Store    memoryOp = "\x37"
	i32Store8   memoryOp = "\x3a"
	i64Store8   memoryOp = "\x3c"
	i64Store16  memoryOp = "\x3d"
	i64Store32  memoryOp = "\x3e"
	v128Load    memoryOp = "\xfd\x00"
	load8Splat  memoryOp = "\xfd\x07"
	load16Splat memoryOp = "\xfd\x08"
	load32Splat memoryOp = "\xfd\x09"
	load64Splat memoryOp = "\xfd\x0a"
	v128Store   memoryOp = "\xfd\x0b"
	// The number of a lane follows each of these.
	load8Lane  memoryOp = "\xfd\x54"
	load16Lane memoryOp = "\xfd\x55"
	load32Lane memoryOp = "\xfd\x56"
	load64Lane memoryOp = "\xfd\x57"
)

// local is a parameter or a variable of a routine.
type local uint32

func (l local) get() code           { return "\x20" + unsigned(l) }
func (l local) set(value code) code { return value + "\x21" + unsigned(l) }

// update combines the variable with a value.
func (l local) update(o opcode, value code) code { return l.set(o.of(l.get(), value)) }

// label is a block that a branch can name: how many others lie round it.
type label int

// routine is a function being written. It takes 32-bit integers and returns one.
type routine struct {
	parameters int
	locals     []valueType
	prologue   code
	body       []byte
	depth      label
	constants  map[[2]uint64]code

	// A browser's first compiler clears every local at each call, so temporary ones are used again.
	temporaries map[valueType][]local
	inUse       map[valueType]int
}

func newRoutine(parameters int) *routine {
	return &routine{parameters: parameters, constants: map[[2]uint64]code{}, temporaries: map[valueType][]local{}, inUse: map[valueType]int{}}
}

func (r *routine) do(statements ...code) {
	for _, statement := range statements {
		r.body = append(r.body, statement...)
	}
}

// variable returns a new local, which starts as zero.
func (r *routine) variable(t valueType) local {
	r.locals = append(r.locals, t)
	return local(r.parameters + len(r.locals) - 1)
}

// keep computes a value now, for the rest of the routine.
func (r *routine) keep(t valueType, value code) local {
	l := r.variable(t)
	r.do(l.set(value))
	return l
}

// temporary computes a value now, for use until forget.
func (r *routine) temporary(t valueType, value code) local {
	if r.inUse[t] == len(r.temporaries[t]) {
		r.temporaries[t] = append(r.temporaries[t], r.variable(t))
	}
	l := r.temporaries[t][r.inUse[t]]
	r.inUse[t]++
	r.do(l.set(value))
	return l
}

func (r *routine) forget() { clear(r.inUse) }

func (r *routine) open(start opcode, result valueType) label {
	r.do(code(start), code(result))
	r.depth++
	return r.depth
}

func (r *routine) close() {
	r.do(code(end))
	r.depth--
}

func (r *routine) jump(how opcode, to label) code { return code(how) + unsigned(r.depth-to) }

func (r *routine) when(condition code, then func()) {
	r.do(condition)
	r.open(ifStart, noResult)
	then()
	r.close()
}

// either writes one branch for a condition that holds, and one for when it does not.
func (r *routine) either(condition code, branch func(holds bool)) {
	r.when(condition, func() {
		branch(true)
		r.do(code(otherwise))
		branch(false)
	})
}

func (r *routine) returnIf(condition, value code) { r.when(condition, func() { r.do(ret.of(value)) }) }

// encodeModule imports the memory "go.memory" and exports the first routine as "run".
func encodeModule(routines []*routine) []byte {
	sized := func(content code) code { return unsigned(len(content)) + content }
	list := func(items ...code) code { return unsigned(len(items)) + join(items...) }
	var types, signatures, bodies []code
	for _, r := range routines {
		for len(types) <= r.parameters {
			types = append(types, "\x60"+sized(code(strings.Repeat(string(typeI32), len(types))))+list(code(typeI32)))
		}
		var locals []code
		for _, t := range r.locals {
			locals = append(locals, "\x01"+code(t))
		}
		signatures = append(signatures, unsigned(r.parameters))
		bodies = append(bodies, sized(end.of(list(locals...), r.prologue, code(r.body))))
	}
	return []byte(join("\x00asm\x01\x00\x00\x00",
		"\x01", sized(list(types...)),
		"\x02", sized(list(sized("go")+sized("memory")+"\x02\x00\x00")),
		"\x03", sized(list(signatures...)),
		"\x07", sized(list(sized("run")+"\x00\x00")),
		"\x0a", sized(list(bodies...))))
}
