package wraparound

// A compiler writes add.s32 and mul.lo.s32 for signed and unsigned numbers alike, and code wraps on
// purpose: in hashes, and in sums that come back into range. So each 32-bit value carries what it would
// be with unlimited bits, under both readings, and an overflow counts only once an instruction that
// knows the sign, such as the one that widens an index, finds another number than that.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
)

// reading is a way to take 32 bits for a number.
type reading int

const (
	signed reading = iota
	unsigned
)

func (r reading) of(bits uint64) int64 {
	if r == signed {
		return int64(int32(bits))
	}
	return int64(uint32(bits))
}

// value is what a register or a word of memory holds.
type value struct {
	bits      uint64
	exact     [2]int64     // by reading
	overflows [2]*overflow // by reading, what took exact out of range
	settled   *overflow    // one that is known to have changed the value
}

func given(bits uint64) value {
	return value{bits: bits, exact: [2]int64{signed.of(bits), unsigned.of(bits)}}
}

// constant has a sign under either reading, since compilers subtract by adding a negative number.
func constant(bits uint64) value {
	return value{bits: bits, exact: [2]int64{signed.of(bits), signed.of(bits)}}
}

func settledBy(bits uint64, cause *overflow) value {
	v := given(bits)
	v.settled = cause
	return v
}

// moved is an address in another space.
func (v value) moved(bits uint64) value { return settledBy(bits, v.settled) }

func (v value) wrongAs(r reading) *overflow {
	if slices.Contains(v.exact[:], r.of(v.bits)) {
		return nil
	}
	return v.overflows[r]
}

// pastSigned returns an overflow that only the signed reading has. It has changed nothing, but it is what
// someone who wrote the index with ints needs to hear.
func (v value) pastSigned() *overflow {
	if v.overflows[signed] == nil || v.exact[signed] != unsigned.of(v.bits) {
		return nil
	}
	o := *v.overflows[signed]
	o.readUnsigned = true
	return &o
}

// readAs returns the overflow that spoils the value for an instruction that takes it as a type. Unsigned
// numbers may wrap by the rules of C, so that is held against them only where they are widened.
func (v value) readAs(t syntax.Type, widens bool) *overflow {
	switch {
	case t == syntax.S32:
		return cmp.Or(v.settled, v.wrongAs(signed))
	case t == syntax.U32 && widens:
		return cmp.Or(v.settled, v.wrongAs(unsigned), v.pastSigned())
	}
	return v.settled
}

// compute returns the value that an instruction has made of its sources.
func compute(in *ir.Instruction, decoded *alu.Op, sources []value, bits uint64, at finding.Event) value {
	if in.Op.In(op.Mov, op.Selp, op.Slct) || in.Op == op.Cvt && in.Type().Bits() == decoded.Sources[0].Type.Bits() {
		if i := slices.IndexFunc(sources, func(v value) bool { return v.bits == bits }); i >= 0 {
			return sources[i]
		}
	}
	if v, followed := unlimited(in, sources, bits, at); followed {
		return v
	}
	var cause *overflow
	for i, source := range sources {
		cause = cmp.Or(cause, source.readAs(decoded.Sources[i].Type, decoded.Dests[0].Type.Bits() == 64))
	}
	return settledBy(bits, cause)
}

// unlimited repeats 32-bit arithmetic without the limit, if that gives the same low bits.
func unlimited(in *ir.Instruction, sources []value, bits uint64, at finding.Event) (v value, followed bool) {
	if !in.Type().IsInteger() || in.Type().Bits() != 32 || in.Has(mod.Wide, mod.Hi, mod.Cc) {
		return v, false
	}
	v.bits = bits
	for _, r := range []reading{signed, unsigned} {
		var operands [alu.MaxSlots]int64
		var earlier *overflow
		for i, source := range sources {
			operands[i], earlier, v.settled = source.exact[r], cmp.Or(earlier, source.overflows[r]), cmp.Or(v.settled, source.settled)
		}
		exact, formula, known := evaluate(in.Op, operands[0], operands[1], operands[2])
		if !known || uint32(exact) != uint32(bits) {
			return v, false
		}
		v.exact[r] = exact
		if exact != r.of(bits) && earlier == nil && formula != "" {
			v.overflows[r] = &overflow{at: at, in: in, reading: r, formula: formula, operands: operands, exact: exact}
		} else if exact != r.of(bits) {
			v.overflows[r] = earlier
		}
	}
	return v, true
}

// evaluate also returns how to write the operation, unless it only passes an overflow on.
func evaluate(code op.Code, a, b, c int64) (exact int64, formula string, known bool) {
	switch code {
	case op.Add:
		return a + b, "%[1]d + %[2]d", true
	case op.Sub:
		return a - b, "%[1]d - %[2]d", true
	case op.Mul, op.Mul24:
		return a * b, "%[1]d × %[2]d", true
	case op.Mad, op.Mad24:
		return a*b + c, "%[1]d × %[2]d + %[3]d", true
	case op.Shl:
		return a << uint32(b), "%[1]d << %[2]d", true
	case op.Neg:
		return -a, "", true
	case op.And:
		return a & b, "", true
	case op.Or:
		return a | b, "", true
	case op.Xor:
		return a ^ b, "", true
	}
	return 0, "", false
}

// overflow is an execution whose exact result does not fit.
type overflow struct {
	at       finding.Event
	in       *ir.Instruction
	reading  reading
	formula  string
	operands [alu.MaxSlots]int64
	exact    int64

	readUnsigned bool
}

func (o *overflow) String() string {
	exact := strconv.FormatInt(o.exact, 10)
	if o.in.Op != op.Sub && slices.Min(o.operands[:]) >= 0 {
		exact = strconv.FormatUint(uint64(o.exact), 10) // a product of unsigned numbers can need all 64 bits
	}
	sum := fmt.Sprintf("%s computes %s = %s", o.in.Text, fmt.Sprintf(o.formula, o.operands[0], o.operands[1], o.operands[2]), exact)
	if o.readUnsigned {
		return fmt.Sprintf("%s, which wraps to %d as an int; the index takes it as unsigned", sum, signed.of(uint64(o.exact)))
	}
	return fmt.Sprintf("%s and wraps it to %d", sum, o.reading.of(uint64(o.exact)))
}
