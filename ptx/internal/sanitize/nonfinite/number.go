package nonfinite

import (
	"math"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
	"github.com/warpglass/warpglass/ptx/internal/numeric/exact"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// layout is how a register holds the numbers of a type.
type layout struct {
	syntax.Type
	format      *exact.Format // nil for an integer
	count, bits int
	unused      int // low bits
}

// scaleFactor is ue8m0, a bare exponent.
var scaleFactor = exact.Format{Bias: 127, Sign: 1 << 8, Max: 0xfe, Infinity: 0xfe, NaN: 0xff}

func layoutOf(t syntax.Type) layout {
	l := layout{Type: t, format: alu.FormatOf(t), count: 1, bits: t.Bits()}
	if strings.HasSuffix(t.String(), "x2") {
		l.count, l.bits = 2, l.bits/2
	}
	switch t {
	case syntax.UE8M0x2:
		l.format = &scaleFactor
	case syntax.TF32:
		l.unused = 13
	}
	return l
}

// holdsOnlyFinite tests a whole row without a branch: a magnitude above the largest carries into its sign's place.
func (l *layout) holdsOnlyFinite(row *sim.Row) bool {
	var signs, magnitudes, headroom, carried uint64
	for i := range l.count {
		shift, sign := i*l.bits+l.unused, l.format.Sign
		signs, magnitudes, headroom = signs|sign<<shift, magnitudes|(sign-1)<<shift, headroom|(sign-1-l.format.Max)<<shift
	}
	for _, register := range row {
		carried |= register&magnitudes + headroom
	}
	return carried&signs == 0 && l.format != &scaleFactor // which has no sign
}

// number is one element of a register.
type number struct {
	*layout
	raw uint64
}

func (l *layout) element(register uint64, i int) number {
	return number{l, integer.Truncate(register>>(i*l.bits), l.bits) >> l.unused}
}

func (n number) finite() bool { return n.format == nil || n.format.IsFinite(n.raw) }

func (n number) value() float64 { return n.format.Value(n.raw) }

func (n number) String() string {
	switch {
	case n.Class() == syntax.Signed:
		return strconv.FormatInt(integer.SignExtend(n.raw, n.bits), 10)
	case n.format == nil:
		return strconv.FormatUint(n.raw, 10)
	case math.IsInf(n.value(), 1):
		return "+∞"
	case math.IsInf(n.value(), -1):
		return "-∞"
	}
	return strconv.FormatFloat(n.value(), 'g', -1, max(n.bits, 32))
}
