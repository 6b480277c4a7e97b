package simd

import (
	"encoding/binary"
	"math"
)

// lanes is the values of a group of four lanes: one vector of 32-bit values, or two of 64-bit ones.
// A truth is all ones or zero.
type lanes []code

const (
	groupLanes  = 4
	vectorBytes = 16
)

func (x lanes) isWide() bool { return len(x) == 2 }

// vectorOp is a vector instruction's number for 32-bit lanes, and in the upper half that for 64-bit ones.
type vectorOp uint32

const (
	both = 1<<16 + 1

	not       vectorOp = 0x4d * both
	and       vectorOp = 0x4e * both
	andNot    vectorOp = 0x4f * both
	or        vectorOp = 0x50 * both
	xor       vectorOp = 0x51 * both
	bitselect vectorOp = 0x52 * both // the first operand's bits where the third has ones

	eq    vectorOp = 0x37 | 0xd6<<16
	ltS   vectorOp = 0x39 | 0xd8<<16
	abs   vectorOp = 0xa0 | 0xc0<<16
	neg   vectorOp = 0xa1 | 0xc1<<16
	shl   vectorOp = 0xab | 0xcb<<16
	shrS  vectorOp = 0xac | 0xcc<<16
	shrU  vectorOp = 0xad | 0xcd<<16
	add   vectorOp = 0xae | 0xce<<16
	sub   vectorOp = 0xb1 | 0xd1<<16
	mul   vectorOp = 0xb5 | 0xd5<<16
	geU32 vectorOp = 0x40
	minS  vectorOp = 0xb6
	minU  vectorOp = 0xb7
	maxS  vectorOp = 0xb8
	maxU  vectorOp = 0xb9

	feq      vectorOp = 0x41 | 0x47<<16
	fne      vectorOp = 0x42 | 0x48<<16
	flt      vectorOp = 0x43 | 0x49<<16
	fle      vectorOp = 0x45 | 0x4b<<16
	fceil    vectorOp = 0x67 | 0x74<<16
	ffloor   vectorOp = 0x68 | 0x75<<16
	ftrunc   vectorOp = 0x69 | 0x7a<<16
	fnearest vectorOp = 0x6a | 0x94<<16
	fabs     vectorOp = 0xe0 | 0xec<<16
	fneg     vectorOp = 0xe1 | 0xed<<16
	fsqrt    vectorOp = 0xe3 | 0xef<<16
	fadd     vectorOp = 0xe4 | 0xf0<<16
	fsub     vectorOp = 0xe5 | 0xf1<<16
	fmul     vectorOp = 0xe6 | 0xf2<<16
	fdiv     vectorOp = 0xe7 | 0xf3<<16
	fmin     vectorOp = 0xea | 0xf6<<16 // the first operand unless the second is less
	fmax     vectorOp = 0xeb | 0xf7<<16
	fmadd    vectorOp = 0x105 | 0x107<<16

	s32OfF32 vectorOp = 0xf8
	u32OfF32 vectorOp = 0xf9
	f32OfS32 vectorOp = 0xfa
	f32OfU32 vectorOp = 0xfb

	// These make two wide values from the lower two narrow ones.
	f64OfF32 vectorOp = 0x5f
	s64OfS32 vectorOp = 0xc7
	u64OfU32 vectorOp = 0xc9
	f64OfS32 vectorOp = 0xfe
	f64OfU32 vectorOp = 0xff
	mulWideS vectorOp = 0xdc
	mulWideU vectorOp = 0xde

	// And these the lower two narrow ones from two wide ones.
	f32OfF64 vectorOp = 0x5e << 16
	s32OfF64 vectorOp = 0xfc << 16
	u32OfF64 vectorOp = 0xfd << 16

	extract vectorOp = 0x1b | 0x1d<<16
	replace vectorOp = 0x1c | 0x1e<<16
)

func (o vectorOp) code(wide bool) code {
	if wide {
		o >>= 16
	}
	return "\xfd" + unsigned(o&0xffff)
}

func (o vectorOp) of(operands ...lanes) lanes {
	result := make(lanes, len(operands[0]))
	for i := range result {
		parts := make([]code, 0, 3)
		for _, operand := range operands {
			parts = append(parts, operand[i])
		}
		result[i] = joined(parts, o.code(result.isWide()))
	}
	return result
}

// by shifts every lane by one 32-bit number, of which only the bits below the lanes' width count.
func (o vectorOp) by(x lanes, amount code) lanes { return o.of(x, lanes{amount, amount}) }

// pick returns the second of two operations for a signed type.
func pick[T any](signed bool, ifUnsigned, ifSigned T) T {
	if signed {
		return ifSigned
	}
	return ifUnsigned
}

// anyTrue tells whether any bit is set.
func anyTrue(x lanes) code {
	if x.isWide() {
		x = or.of(x[:1], x[1:])
	}
	return v128AnyTrue.of(x[0])
}

// words picks four of the eight 32-bit words of two vectors.
func words(a, b code, picked ...uint32) code {
	immediate := []byte("\xfd\x0d")
	for _, word := range picked {
		immediate = binary.LittleEndian.AppendUint32(immediate, word*0x04040404+0x03020100)
	}
	return a + b + code(immediate)
}

// lowWords also narrows a wide truth, and leaves a narrow one as it is.
func lowWords(x lanes) lanes {
	if !x.isWide() {
		return x
	}
	return lanes{words(x[0], x[1], 0, 2, 4, 6)}
}

func highWords(x lanes) lanes { return lanes{words(x[0], x[1], 1, 3, 5, 7)} }

func (r *routine) paired(low, high lanes) lanes {
	a, b := r.let(low)[0], r.let(high)[0]
	return lanes{words(a, b, 0, 4, 1, 5), words(a, b, 2, 6, 3, 7)}
}

// asWideAs gives a narrow truth the width of some values.
func (r *routine) asWideAs(x, truth lanes) lanes {
	if !x.isWide() {
		return truth
	}
	truth = r.let(truth)
	return r.paired(truth, truth)
}

// widen applies an operation that makes wide values of narrow ones.
func (r *routine) widen(o vectorOp, operands ...lanes) lanes {
	var lower, upper code
	for _, operand := range operands {
		x := r.let(operand)[0]
		lower, upper = lower+x, upper+words(x, x, 2, 3, 2, 3)
	}
	return lanes{lower + o.code(false), upper + o.code(false)}
}

// shorten applies an operation that makes narrow values of wide ones.
func shorten(o vectorOp, x lanes) lanes {
	halves := o.of(x)
	return lanes{words(halves[0], halves[1], 0, 1, 4, 5)}
}

// let computes values once that are used several times.
func (r *routine) let(x lanes) lanes {
	const longestGet = 3
	result := make(lanes, len(x))
	for i, vector := range x {
		if result[i] = vector; len(vector) > longestGet {
			result[i] = r.temporary(typeV128, vector).get()
		}
	}
	return result
}

// vector returns a constant, which the routine makes once.
func (r *routine) vector(low, high uint64) code {
	key := [2]uint64{low, high}
	if _, known := r.constants[key]; !known {
		l := r.variable(typeV128)
		r.prologue += l.set("\xfd\x0c" + code(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, low), high)))
		r.constants[key] = l.get()
	}
	return r.constants[key]
}

func (r *routine) narrow(value uint64) lanes {
	pair := value<<32 | value&math.MaxUint32
	return lanes{r.vector(pair, pair)}
}

func (r *routine) wide(value uint64) lanes {
	return lanes{r.vector(value, value), r.vector(value, value)}
}

// like returns a constant as wide as some values.
func (r *routine) like(x lanes, value uint64) lanes { return pick(x.isWide(), r.narrow, r.wide)(value) }

func (r *routine) floatLike(x lanes, value float64) lanes {
	return r.like(x, pick(x.isWide(), uint64(math.Float32bits(float32(value))), math.Float64bits(value)))
}

// laneNumbers returns 0, 1, 2 and 3.
func (r *routine) laneNumbers() lanes { return lanes{r.vector(1<<32, 3<<32|2)} }

// truthOf spreads a group's four bits of a mask.
func (r *routine) truthOf(mask code, group int) lanes {
	bits := lanes{r.vector(2<<32|1, 8<<32|4)}
	return eq.of(and.of(shrU.by(lanes{i32x4Splat.of(mask)}, i32(groupLanes*group)), bits), bits)
}

func (r *routine) less(a, b lanes, signed bool) lanes {
	if !signed {
		flip := r.like(a, pick(a.isWide(), uint64(1<<31), 1<<63))
		a, b = xor.of(a, flip), xor.of(b, flip)
	}
	return ltS.of(a, b)
}

// laneByLane does what vectors cannot. It gives f each lane's operands as 64-bit integers, which it extends
// from 32 bits as signed says, and cuts down f's result unless that is to be wide.
func (r *routine) laneByLane(wide, signed bool, f func(x []code) code, operands ...lanes) lanes {
	result := pick(wide, r.narrow, r.wide)(0)
	for i, operand := range operands {
		operands[i] = r.let(operand)
	}
	for lane := range groupLanes {
		place := func(x lanes) (vector int, number code) {
			return lane * len(x) / groupLanes, unsigned(lane % (groupLanes / len(x)))
		}
		var scalars []code
		for _, operand := range operands {
			vector, number := place(operand)
			scalar := operand[vector] + extract.code(operand.isWide()) + number
			if !operand.isWide() {
				scalar = pick(signed, i64ExtendU, i64ExtendS).of(scalar)
			}
			scalars = append(scalars, r.temporary(typeI64, scalar).get())
		}
		value := f(scalars)
		if !wide {
			value = i32Wrap.of(value)
		}
		vector, number := place(result)
		result[vector] += value + replace.code(wide) + number
	}
	return result
}
