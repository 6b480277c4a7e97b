package alu

import (
	"errors"
	"math"

	"github.com/warpglass/warpglass/ptx/internal/syntax"
)

type decoder struct{ op *Op }

func newDecoder(*syntax.Instruction) *decoder { return &decoder{} }
func (d *decoder) finish() error              { return errors.New("unknown form") }
func decoderFor(string) func(*decoder)        { return nil }

// Immediate returns the bits that an Int, Float32 or Float64 operand has as a value of type t.
func Immediate(o *syntax.Operand, t syntax.Type) uint64 {
	if o.Kind == syntax.Float64 && t.Bits() == 32 {
		return uint64(math.Float32bits(float32(math.Float64frombits(o.Value))))
	}
	return o.Value & (1<<t.Bits() - 1)
}

// Combiner returns how an atom, red, redux or cp.reduce instruction joins the old value with its
// operand b (and c, for cas). Global tells whether the old value lies in global memory.
// A vector form is combined element by element.
func Combiner(m *syntax.Mnemonic, global bool) (func(old, b, c uint64) uint64, error) {
	return nil, errors.New(m.Text + " is not simulated")
}
