package alu

import (
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// part is the byte, half-word or word of a register that a video instruction works on.
type part struct {
	at, bits int
	signed   bool
}

func (p part) of(x uint64) int64 { return extend(x>>p.at, p.bits, p.signed) }

func (p part) mergedInto(x uint64, value int64) uint64 {
	return blend(ones(p.bits)<<p.at, uint64(value)<<p.at, x)
}

// part reads the selector of operand i, as the b2 of %r1.b2.
func (d *decoder) part(i int, t syntax.Type) part {
	switch selector := d.selector(i); selector {
	case "":
	case "b0", "b1", "b2", "b3":
		return part{8 * int(selector[1]-'0'), 8, isSigned(t)}
	case "h0", "h1":
		return part{16 * int(selector[1]-'0'), 16, isSigned(t)}
	default:
		d.fail("the selector .%s is not known", selector)
	}
	return part{0, 32, isSigned(t)}
}

// selector returns the video selector of operand i. The x of %tid.x or %v.x is none.
func (d *decoder) selector(i int) string {
	if selector := d.operand(i).Selector; len(selector) > 1 {
		return selector
	}
	return ""
}

// videoTypes returns the types of d, a and b. A comparison's result is unsigned and has none written.
func (d *decoder) videoTypes() (result, a, b syntax.Type) {
	if strings.HasPrefix(d.Op, "vset") {
		return syntax.U32, d.typeAt(0), d.typeAt(1)
	}
	return d.typeAt(0), d.typeAt(1), d.typeAt(2)
}

func (d *decoder) videoOperation(name string) func(x, y int64) int64 {
	switch name {
	case "add":
		return func(x, y int64) int64 { return x + y }
	case "sub":
		return func(x, y int64) int64 { return x - y }
	case "absdiff":
		return func(x, y int64) int64 { return max(x-y, y-x) }
	case "min":
		return func(x, y int64) int64 { return min(x, y) }
	case "max":
		return func(x, y int64) int64 { return max(x, y) }
	case "avrg":
		return func(x, y int64) int64 { return (x + y + int64(truth(x+y >= 0))) >> 1 }
	case "shl":
		amount := d.amount()
		return func(x, y int64) int64 { return x << amount(uint64(y)) }
	case "shr":
		amount := d.amount()
		return func(x, y int64) int64 { return x >> amount(uint64(y)) }
	}
	wanted := d.comparison()
	return func(x, y int64) int64 { return int64(wanted.holds(x, y)) }
}

// GPUs since Maxwell lack most scalar video instructions, and what ptxas puts in their place differs
// from the manual in corners. These functions follow what an H100 then computes.

func (d *decoder) scalarVideo() {
	result, aType, bType := d.videoTypes()
	dest, aPart, bPart := d.part(0, result), d.part(1, aType), d.part(2, bType)
	operation, limit := d.videoOperation(d.Op[1:]), d.videoLimit(dest)
	first := func(a, b uint64) int64 { return limit(operation(aPart.of(a), bPart.of(b))) }
	switch name := d.take("add", "min", "max"); {
	case name != "":
		if d.Op == "vset" {
			dest.signed = aPart.signed
		}
		second, flip := d.videoOperation(name), int64(signFlip(64, !dest.signed && name != "add"))
		d.define(func(a, b, c uint64) uint64 {
			return uint64(second(first(a, b)^flip, dest.of(c)^flip)) & ones(32)
		}, result, aType, bType, result)
	case dest.bits < 32:
		drop := dest.at * int(truth(dest.bits == 16)) // .h1 takes the result's upper half, not its lower
		d.define(func(a, b, c uint64) uint64 { return dest.mergedInto(c, first(a, b)>>drop) }, result, aType, bType, result)
	default:
		d.define(func(a, b, _ uint64) uint64 { return uint64(first(a, b)) & ones(32) }, result, aType, bType)
	}
}

// videoLimit returns what becomes of the first operation's result.
func (d *decoder) videoLimit(dest part) func(int64) int64 {
	word := func(x int64) int64 { return int64(int32(x)) }
	switch saturate, adds := d.flag("sat"), d.Op == "vadd" || d.Op == "vsub"; {
	case !saturate && adds:
		return word
	case !saturate:
		return func(x int64) int64 { return x }
	case d.Op == "vshl" || d.Op == "vshr":
		return func(x int64) int64 { return word(clamp(signExtend(uint64(x), 34), 32, dest.signed)) }
	case dest.bits < 32:
		highest := ones(dest.bits - int(truth(dest.signed)))
		return func(x int64) int64 { return int64(min(uint64(x), highest)) }
	case adds && !dest.signed:
		return func(x int64) int64 { return word(max(x, 0)) }
	}
	return func(x int64) int64 { return clamp(x, 32, dest.signed) }
}

func (d *decoder) videoMad() {
	result, aType, bType := d.videoTypes()
	aPart, bPart := d.part(1, aType), d.part(2, bType)
	negateProduct, negateC := d.operand(1).Minus != d.operand(2).Minus, d.operand(3).Minus
	signed := aPart.signed || bPart.signed || negateProduct || negateC
	one, saturate, scale := truth(d.flag("po") || negateProduct || negateC), d.flag("sat"), 0
	switch d.take("shr7", "shr15") {
	case "shr7":
		scale = 7
	case "shr15":
		scale = 15
	}
	flipProduct, flipC := -truth(negateProduct), -truth(negateC)
	d.define(func(a, b, c uint64) uint64 {
		product := uint64(int64(int32(aPart.of(a))) * int64(int32(bPart.of(b))))
		sum := product ^ flipProduct + uint64(int32(c^flipC)) + one
		scaled := int64(shiftRight(sum, uint64(scale), 64, signed))
		if saturate {
			scaled = clamp(scaled, 32, signed)
		}
		return uint64(scaled) & ones(32)
	}, result, aType, bType, result)
}

// positions reads a selector such as b5270 from its last digit on. Without one, they count up from first.
func (d *decoder) positions(operand, count, first, limit int) []int {
	selector := d.selector(operand)
	var list []int
	for i := len(selector) - 1; i > 0; i-- {
		list = append(list, int(selector[i]-'0'))
		if int(selector[i]-'0') >= limit {
			d.fail("the selector .%s is out of range", selector)
		}
	}
	for i := 0; selector == "" && i < count; i++ {
		list = append(list, first+i)
	}
	if operand > 0 && len(list) != count {
		d.fail("the selector .%s needs %d digits", selector, count)
	}
	return list
}

func (d *decoder) packedVideo() {
	result, aType, bType := d.videoTypes()
	count := int(d.Op[len(d.Op)-1] - '0')
	n, operation := 32/count, d.videoOperation(d.Op[1:len(d.Op)-1])
	written, fromA, fromB := d.positions(0, count, 0, count), d.positions(1, count, 0, 2*count), d.positions(2, count, count, 2*count)
	saturate, accumulate := d.flag("sat"), d.flag("add")
	signed, aSigned, bSigned := isSigned(result), isSigned(aType), isSigned(bType)
	d.define(func(a, b, c uint64) uint64 {
		pool := b<<32 | a
		for _, i := range written {
			x := operation(part{n * fromA[i], n, aSigned}.of(pool), part{n * fromB[i], n, bSigned}.of(pool))
			if saturate {
				x = clamp(x, n, signed)
			}
			if accumulate {
				c += uint64(x)
			} else {
				c = part{at: n * i, bits: n}.mergedInto(c, x)
			}
		}
		return c & ones(32)
	}, result, aType, bType, result)
}
