package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The tests of VCMPPS.
const equal, unordered, differs, less, atMost = U8(0), U8(3), U8(0x0c), U8(0x11), U8(0x12)

// step computes one vector of a result.
type step func(d VecPhysical, a, b, c Mem)

// part returns the piece of a source that goes with the i-th vector of a result.
func (s shape) part(source Mem, of shape, i int) Mem {
	return source.Offset(i * 32 * of.vectors / s.vectors)
}

// compute writes a kernel whose result has this shape, and its chained form if the step can take a from d.
func (s shape) compute(name, doc string, f step, from []shape, end func()) {
	write := func(name, doc string, chained bool) {
		kernel(name, doc)
		var rows [3]Mem
		for j := range from {
			if j > 0 || !chained {
				rows[j] = operand(j)
			}
		}
		for i := range s.vectors {
			var parts [3]Mem
			for j, of := range from {
				parts[j] = s.part(rows[j], of, i)
			}
			f(y[i], parts[0], parts[1], parts[2])
		}
		end()
	}
	took = false
	write(name, doc, false)
	if plain := present; took && from[0] == s {
		write(name+"Chained", "", true)
		plain.chained = present.name
	}
}

// took is set by a step that reads a only through take.
var took bool

// take returns where a step finds a, which in a chained form is d.
func take(a Mem, d VecPhysical) Op {
	if took = true; a.Base == nil {
		return d
	}
	return a
}

// loadFirst puts a in d.
func loadFirst(a Mem, d VecPhysical) {
	if from := take(a, d); from != Op(d) {
		VMOVDQU(from, d)
	}
}

func (s shape) integer(name, doc string, f step, from ...shape) {
	s.compute(name, doc, f, from, s.store)
}

func (s shape) float(name, doc string, f step, from ...shape) {
	s.compute(name, doc, f, from, s.storeFloats)
}

// fixed gives one type to all instructions with three operands.
func fixed(instruction func(b, a, d Op)) func(...Op) {
	return func(o ...Op) { instruction(o[0], o[1], o[2]) }
}

func unary(instruction func(...Op)) step {
	return func(d VecPhysical, a, _, _ Mem) { instruction(take(a, d), d) }
}

func binary(instruction func(...Op)) step {
	return func(d VecPhysical, a, b, _ Mem) {
		loadFirst(a, d)
		instruction(b, d, d)
	}
}

type named struct {
	name        string
	instruction func(...Op)
}

func integers() {
	for s, list := range inOrder(map[shape][]named{
		narrow: {{"Add", VPADDD}, {"Sub", VPSUBD}, {"MulLow", VPMULLD}, {"Left", VPSLLVD}, {"RightU", VPSRLVD}, {"RightS", VPSRAVD},
			{"MinS", VPMINSD}, {"MaxS", VPMAXSD}, {"MinU", VPMINUD}, {"MaxU", VPMAXUD}},
		wide: {{"Add", VPADDQ}, {"Sub", VPSUBQ}},
	}) {
		s.integer("Move"+s.name, "", func(d VecPhysical, a, _, _ Mem) { loadFirst(a, d) }, s)
		for _, n := range append(list, named{"And", fixed(VPAND)}, named{"Or", fixed(VPOR)}, named{"Xor", fixed(VPXOR)}) {
			s.integer(n.name+s.name, "", binary(n.instruction), s, s)
		}
		s.selection()
	}
	narrow.integer("MadLow32", "", func(d VecPhysical, a, b, c Mem) {
		binary(VPMULLD)(d, a, b, c)
		VPADDD(c, d, d)
	}, narrow, narrow, narrow)
	narrow.integer("Funnel32", "b:a shifted right by c, which is at most 32", func(d VecPhysical, a, b, c Mem) {
		VMOVDQU(splat32(32), Y8)
		VPSUBD(c, Y8, Y8)
		VMOVDQU(b, Y9)
		VPSLLVD(Y8, Y9, Y9)
		binary(VPSRLVD)(d, a, c, c)
		VPOR(Y9, d, d)
	}, narrow, narrow, narrow)
	narrow.integer("Blend32", "the bits of a where c has ones, and of b elsewhere", func(d VecPhysical, a, b, c Mem) {
		binary(fixed(VPXOR))(d, a, b, c)
		VPAND(c, d, d)
		VPXOR(b, d, d)
	}, narrow, narrow, narrow)
	narrow.integer("Count32", "of the ones", countOnes, narrow)
	narrow.integer("PickBytes32", "prmt, with each selector in a byte of c", pickBytes, narrow, narrow, narrow)
	wideIntegers()
}

func pickBytes(d VecPhysical, a, b, c Mem) {
	VMOVDQU(c, Y8)
	VPAND(splat32(0x03030303), Y8, Y9)
	VPOR(table("firstBytes", 8, func(i int) uint32 { return 0x04040404 * uint32(i%4) }), Y9, Y9)
	VMOVDQU(a, d)
	VMOVDQU(b, Y10)
	VPSHUFB(Y9, d, d)
	VPSHUFB(Y9, Y10, Y10)
	VPSLLD(U8(5), Y8, Y9)
	VPBLENDVB(Y9, Y10, d, d)
	VPXOR(Y10, Y10, Y10)
	VPCMPGTB(d, Y10, Y10)
	VPSLLD(U8(4), Y8, Y9)
	VPBLENDVB(Y9, Y10, d, d)
}

// inOrder gives the narrow shape's item and then the wide one's.
func inOrder[T any](items map[shape]T) func(yield func(shape, T) bool) {
	return func(yield func(shape, T) bool) { _ = yield(narrow, items[narrow]) && yield(wide, items[wide]) }
}

func (s shape) selection() {
	kernel("Select"+s.name, "a where the predicate c holds, and b elsewhere")
	rows := sources(3)
	VPBROADCASTD(rows[2], Y8)
	for i := range s.vectors {
		s.spreadMask(Y8, Y9, i)
		VMOVDQU(rows[1].Offset(32*i), y[i])
		VBLENDVPS(Y9, rows[0].Offset(32*i), y[i], y[i])
	}
	s.store()
}

func countOnes(d VecPhysical, a, _, _ Mem) {
	VMOVDQU(table("onesOfNibble", 8, func(i int) uint32 { return 0x02010100 + 0x01010101*uint32(i&1+i>>1&1) }), Y8)
	VMOVDQU(a, d)
	VPSRLD(U8(4), d, Y9)
	for _, nibbles := range []VecPhysical{d, Y9} {
		VPAND(splat32(0x0f0f0f0f), nibbles, nibbles)
		VPSHUFB(nibbles, Y8, nibbles)
	}
	VPADDD(Y9, d, d)
	VPMULLD(splat32(0x01010101), d, d)
	VPSRLD(U8(24), d, d)
}

func wideIntegers() {
	for _, n := range []named{{"U", VPMULUDQ}, {"S", VPMULDQ}} {
		wide.integer("MulWide"+n.name+"32", "", func(d VecPhysical, a, b, _ Mem) {
			VPMOVZXDQ(a, d)
			VPMOVZXDQ(b, Y8)
			n.instruction(Y8, d, d)
		}, narrow, narrow)
	}
	wide.integer("MulLow64", "", func(d VecPhysical, a, b, _ Mem) {
		VPSHUFD(U8(0xb1), a, Y8)
		VPMULLD(b, Y8, Y8)
		VMOVDQU(a, d)
		VPMULUDQ(b, d, d)
		addCrossTerms(Y8, d)
	}, wide, wide)
	for _, n := range []named{{"Left64", VPSLLVQ}, {"RightU64", VPSRLVQ}} {
		wide.integer(n.name, "b has 32 bits", func(d VecPhysical, a, b, _ Mem) {
			VPMOVZXDQ(b, Y8)
			VMOVDQU(a, d)
			n.instruction(Y8, d, d)
		}, wide, narrow)
	}
	wide.integer("RightS64", "b has 32 bits", func(d VecPhysical, a, b, _ Mem) {
		VPMOVZXDQ(b, Y8)
		VPXOR(Y9, Y9, Y9)
		VPCMPGTQ(a, Y9, Y9)
		VPXOR(a, Y9, d)
		VPSRLVQ(Y8, d, d)
		VPXOR(Y9, d, d)
	}, wide, narrow)
	wide.integer("WidenU32", "", unary(VPMOVZXDQ), narrow)
	wide.integer("WidenS32", "", unary(VPMOVSXDQ), narrow)
	wide.integer("Join32", "b:a", func(d VecPhysical, a, b, _ Mem) {
		VPMOVZXDQ(a, d)
		VPMOVZXDQ(b, Y8)
		VPSLLQ(U8(32), Y8, Y8)
		VPOR(Y8, d, d)
	}, narrow, narrow)
	for i, name := range []string{"Low64", "High64"} {
		narrow.integer(name, "", func(d VecPhysical, a, _, _ Mem) {
			VMOVDQU(a, d)
			halves([]U8{lowHalves, highHalves}[i], d, a.Offset(32), d)
		}, wide)
	}
}

// addCrossTerms completes 64-bit products, given those of each low half with the other high one.
func addCrossTerms(terms, to VecPhysical) {
	VPSLLQ(U8(32), terms, Y10)
	VPAND(splat(0xffffffff<<32), terms, terms)
	VPADDQ(terms, to, to)
	VPADDQ(Y10, to, to)
}

const lowHalves, highHalves = U8(0x88), U8(0xdd)

// halves packs one half of each of eight 64-bit lanes.
func halves(which U8, first VecPhysical, second Op, to VecPhysical) {
	VSHUFPS(which, second, first, to)
	VPERMQ(U8(0xd8), to, to)
}

func floats() {
	type instructions struct{ add, sub, mul, div, fma, sqrt, min, max, compare func(...Op) }
	for s, in := range inOrder(map[shape]instructions{
		narrow: {VADDPS, VSUBPS, VMULPS, VDIVPS, VFMADD213PS, VSQRTPS, VMINPS, VMAXPS, VCMPPS},
		wide:   {VADDPD, VSUBPD, VMULPD, VDIVPD, VFMADD213PD, VSQRTPD, VMINPD, VMAXPD, VCMPPD},
	}) {
		for _, n := range []named{{"Add", in.add}, {"Sub", in.sub}, {"Mul", in.mul}, {"Div", in.div}} {
			s.float(n.name+"F"+s.name, "", binary(n.instruction), s, s)
		}
		s.float("FmaF"+s.name, "", func(d VecPhysical, a, b, c Mem) {
			loadFirst(a, d)
			VMOVDQU(b, Y8)
			in.fma(c, Y8, d)
		}, s, s, s)
		s.float("SqrtF"+s.name, "", unary(in.sqrt), s)
		s.float("MinF"+s.name, "", extremum(in.min, VPOR, in.compare), s, s)
		s.float("MaxF"+s.name, "", extremum(in.max, VPAND, in.compare), s, s)
		for mode, name := range []string{"Nearest", "Floor", "Ceiling", "Truncate"} {
			s.float(name+"F"+s.name, "", func(d VecPhysical, a, _, _ Mem) {
				map[shape]func(mode, a, d Op){narrow: VROUNDPS, wide: VROUNDPD}[s](U8(8|mode), take(a, d), d)
			}, s)
		}
	}
	narrow.integer("MulDownF32", "of numbers that are not negative; it saves changing the mode", func(d VecPhysical, a, b, _ Mem) {
		VMOVDQU(take(a, d), Y8)
		VMULPS(b, Y8, d)
		VFMSUB132PS(b, d, Y8)
		VPSRAD(U8(31), Y8, Y8)
		VPADDD(Y8, d, d)
	}, narrow, narrow)
	narrow.integer("SaturateF32", "", func(d VecPhysical, a, _, _ Mem) {
		loadFirst(a, d)
		VMAXPS(splat(0), d, d) // a NaN and -0 give the second source
		VMINPS(splat32(0x3f800000), d, d)
	}, narrow)
}

// extremum lets a number win over a NaN. The instruction gives its second source for two zeros, so it is
// asked both ways round, and join settles the sign.
func extremum(pick func(...Op), join func(b, a, d Op), compare func(...Op)) step {
	return func(d VecPhysical, a, b, _ Mem) {
		loadFirst(a, d)
		VMOVDQU(b, Y8)
		compare(unordered, d, d, Y9)
		VBLENDVPS(Y9, Y8, d, d)
		compare(unordered, Y8, Y8, Y9)
		VBLENDVPS(Y9, d, Y8, Y8)
		pick(Y8, d, Y9)
		pick(d, Y8, d)
		join(Y9, d, d)
	}
}

// twoTo52 has the bits of the f64 whose low ones, once a whole number has been added, are that number.
func twoTo52() Mem { return splat(0x433 << 52) }

func f64OfU32(from Mem, to VecPhysical) {
	VPMOVZXDQ(from, to)
	VPOR(twoTo52(), to, to)
	VSUBPD(twoTo52(), to, to)
}

// quotients divide in f64, whose rounding cannot carry a quotient of such short numbers to the next whole one.
func quotients() {
	narrow.integer("QuotientU32", "", func(d VecPhysical, a, b, _ Mem) {
		for i, half := range []VecPhysical{d, Y9} {
			f64OfU32(a.Offset(16*i), half)
			f64OfU32(b.Offset(16*i), Y8)
			VDIVPD(Y8, half, half)
			VROUNDPD(U8(8|3), half, half)
			VADDPD(twoTo52(), half, half)
		}
		halves(lowHalves, d, Y9, d)
	}, narrow, narrow)
	narrow.integer("QuotientS32", "", func(d VecPhysical, a, b, _ Mem) {
		for i, half := range []VecPhysical{d, Y9} {
			VCVTDQ2PD(a.Offset(16*i), half)
			VCVTDQ2PD(b.Offset(16*i), Y8)
			VDIVPD(Y8, half, half)
			VCVTTPD2DQY(half, half.AsX())
		}
		VINSERTI128(U8(1), X9, d, d)
	}, narrow, narrow)
}

func conversions() {
	narrow.integer("F32OfS32", "", unary(VCVTDQ2PS), narrow)
	narrow.integer("F32OfU32", "", func(d VecPhysical, a, _, _ Mem) {
		loadFirst(a, d)
		VPSRLD(U8(16), d, Y8)
		VPAND(splat32(0xffff), d, d)
		VCVTDQ2PS(Y8, Y8)
		VCVTDQ2PS(d, d)
		VFMADD231PS(splat32(0x47800000), Y8, d) // 2^16
	}, narrow)
	narrow.integer("S32OfF32", "truncated and saturated; a NaN gives zero", func(d VecPhysical, a, _, _ Mem) {
		VMOVDQU(take(a, d), Y8)
		VCVTTPS2DQ(Y8, d)
		VCMPPS(U8(0x1d), splat32(0x4f000000), Y8, Y9) // at least 2^31
		VPXOR(Y9, d, d)
		VCMPPS(unordered, Y8, Y8, Y9)
		VPANDN(d, Y9, d)
	}, narrow)
	wide.integer("F64OfS32", "", unary(VCVTDQ2PD), narrow)
	wide.integer("F64OfU32", "", func(d VecPhysical, a, _, _ Mem) { f64OfU32(a, d) }, narrow)
	wide.integer("F64OfF32", "", unary(VCVTPS2PD), narrow)
	narrow.integer("F32OfF64", "", func(d VecPhysical, a, _, _ Mem) {
		VCVTPD2PSY(a, d.AsX())
		VCVTPD2PSY(a.Offset(32), X8)
		VINSERTF128(U8(1), X8, d, d)
	}, wide)
	narrow.float("F32OfF16", "", func(d VecPhysical, a, _, _ Mem) {
		VMOVDQU(a, X8)
		VPACKUSDW(a.Offset(16), X8, X8)
		VCVTPH2PS(X8, d)
	}, narrow)
	narrow.integer("F16OfF32", "", func(d VecPhysical, a, _, _ Mem) {
		VMOVDQU(a, d)
		VCMPPS(unordered, d, d, Y8)
		VBLENDVPS(Y8, splat32(0x7fffffff), d, d)
		VCVTPS2PH(U8(4), d, X8) // rounds as MXCSR says
		VPMOVZXWD(X8, d)
	}, narrow)
}

// comparison makes the predicate d, xored with c.
func (s shape) comparison(name string, f step) {
	s.compute(name, "", f, []shape{s, s}, func() {
		s.gatherSigns(func(i int) VecPhysical { return y[i] })
		XORL(opC, EAX)
		storePredicate()
	})
}

func floatComparisons() {
	for s, compare := range inOrder(map[shape]func(...Op){narrow: VCMPPS, wide: VCMPPD}) {
		for i, name := range []string{"Equal", "Differs", "Less", "AtMost", "Unordered"} {
			test := []U8{equal, differs, less, atMost, unordered}[i]
			s.comparison(name+"F"+s.name, binary(func(o ...Op) { compare(test, o[0], o[1], o[2]) }))
		}
	}
}

func integerComparisons() {
	type instructions struct {
		equal, greater func(...Op)
		sign           uint64
	}
	for s, in := range inOrder(map[shape]instructions{narrow: {VPCMPEQD, VPCMPGTD, 1<<63 | 1<<31}, wide: {VPCMPEQQ, VPCMPGTQ, 1 << 63}}) {
		s.comparison("Equal"+s.name, binary(in.equal))
		s.comparison("GreaterS"+s.name, binary(in.greater))
		s.comparison("GreaterU"+s.name, func(d VecPhysical, a, b, _ Mem) {
			VMOVDQU(splat(in.sign), Y8)
			VPXOR(take(a, d), Y8, d)
			VPXOR(b, Y8, Y8)
			in.greater(Y8, d, d)
		})
	}
	for i, name := range []string{"AndMasks", "OrMasks", "XorMasks"} {
		kernel(name, "of predicates")
		rows := sources(2)
		MOVL(rows[0], EAX)
		[]func(b, d Op){ANDL, ORL, XORL}[i](rows[1], EAX)
		storePredicate()
	}
	kernel("Spread32", "the predicate a as a word, in every lane")
	spread(row(opA, RAX))
}

func spread(word Mem) {
	for _, d := range y[:narrow.vectors] {
		VPBROADCASTD(word, d)
	}
	narrow.store()
}

// square writes the steps of package quadratic that work on integers, and interpolation the rest.
func square() {
	narrow.integer("square", "quadratic.Square of a's low 17 bits", func(d VecPhysical, a, _, _ Mem) {
		VMOVDQU(take(a, d), Y8)
		VPSLLD(U8(15), Y8, Y9) // the high eight bits, the first of them in the sign
		VPSLLD(U8(23), Y8, Y8)
		VPSRLD(U8(24), Y9, d)
		VPMULLW(d, d, d)
		VPSRLD(U8(1), d, d)
		for i := range 7 {
			VPSRAD(U8(31), Y9, Y10)
			VPAND(Y8, Y10, Y10)
			VPSRLD(U8(25+i), Y10, Y10)
			VPADDD(Y10, d, d)
			VPADDD(Y9, Y9, Y9)
		}
	}, narrow)

	kernel("table", "makes the next interpolate read the segments at c:b, the last of which is number k, by the position a")
	a := row(opA, RBX)
	VPBROADCASTD(opK, Y8)
	MOVQ(opB, RAX)
	ownPattern(func(d VecPhysical, i int) {
		VMOVDQU(a.Offset(32*i), d)
		VPSRLD(U8(17), d, d)
		VPMINUD(Y8, d, d) // idle lanes may hold anything
		VPSLLD(U8(4), d, d)
	})
}

func interpolation() {
	kernel("interpolate", "Segment.At of the position a and its square b, as an f64")
	rows := sources(2)
	MOVQ(mData, RDX)
	MOVQ(mPattern, R13)
	for i, d := range y {
		loadPair(4*i, 4*i+2, Y8)
		loadPair(4*i+1, 4*i+3, Y9)
		VPUNPCKLQDQ(Y9, Y8, d)
		VPUNPCKHQDQ(Y9, Y8, Y8)
		VPMOVZXDQ(rows[0].Offset(16*i), Y9)
		VPAND(splat(1<<17-1), Y9, Y9)
		VPMULDQ(Y8, Y9, Y9)
		VPADDQ(Y9, d, d)
		VPSRLQ(U8(32), Y8, Y8)
		VPMOVZXDQ(rows[1].Offset(16*i), Y9)
		VPMULDQ(Y8, Y9, Y9)
		VPADDQ(Y9, d, d)
		VPADDQ(splat(0x4338<<48), d, d)
		VSUBPD(splat(0x4338<<48), d, d)
	}
	wide.store()

	narrow.integer("cutF64", "truncated to an f32, within whose range it lies", func(d VecPhysical, a, _, _ Mem) {
		VMOVDQU(splat(1<<64-1<<29), Y9)
		VPAND(a, Y9, d)
		VPAND(a.Offset(32), Y9, Y8)
		VCVTPD2PSY(d, d.AsX())
		VCVTPD2PSY(Y8, X8)
		VINSERTF128(U8(1), X8, d, d)
	}, wide)
}
