// Package alu gives the meaning of every PTX instruction that goes from registers to registers.
//
// Decode turns an instruction into an Op once; applying the Op allocates nothing. Values are raw
// bits, zero-extended to 64, and a predicate is 0 or 1. The Op itself applies whatever decorates an
// operand (!p, -a, the .b0 of a video instruction), ignores the bits of a source above its type, and
// extends a result to the width of a wider destination register. Guards are the caller's business.
package alu

import (
	"errors"
	"fmt"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// MaxSlots bounds the sources of an Op, and its destinations.
const MaxSlots = 4

// Values holds one lane's sources or results, in the order of the Op's slots.
type Values [MaxSlots]uint64

// Slot is one value that an Op reads or writes. Vectors ({a, b}) and pairs (p|q) are taken apart.
type Slot struct {
	Operand *syntax.Operand // nil for the thread's carry flag; a destination may be a Sink
	Type    syntax.Type
	High    bool // bits 64 to 127 of a .b128 register, whose low half is the slot before
}

// Op is a decoded instruction.
type Op struct {
	Dests, Sources []Slot
	// Row, if set, applies an Op on undecorated 32-bit operands to a whole warp, faster. With one source, b is a.
	Row func(d, a, b *[32]uint32)

	single  func(a, b, c uint64) uint64 // for one destination and at most three sources
	general func(Values) Values         // for the rest
}

// ErrNotArithmetic is Decode's answer to an opcode that is not this package's, such as ld or bra.
var ErrNotArithmetic = errors.New("not a register-to-register instruction")

// Handles reports whether an opcode is one of this package's.
func Handles(opcode op.Code) bool { return decoderFor(opcode) != nil }

// Decode works out what an instruction computes. Its error names a form that is not simulated.
func Decode(in *ir.Instruction) (*Op, error) { return DecodeFolded(in, false) }

// DecodeFolded is Decode, told whether the instruction is among ir.Fusions.Folded.
func DecodeFolded(in *ir.Instruction, folded bool) (*Op, error) {
	decode := decoderFor(in.Op)
	if decode == nil {
		return nil, ErrNotArithmetic
	}
	d := newDecoder(in)
	d.folded = folded
	decode(d)
	if err := d.finish(); err != nil {
		return nil, fmt.Errorf("%s is not simulated: %w", in.Text, err)
	}
	return d.result, nil
}

// Eval applies the Op to one lane.
func (o *Op) Eval(sources Values) Values {
	if o.single != nil {
		return Values{o.single(sources[0], sources[1], sources[2])}
	}
	return o.general(sources)
}

// Single returns the Op as a function, if it has one destination and at most three sources, and otherwise nil.
func (o *Op) Single() func(a, b, c uint64) uint64 { return o.single }
