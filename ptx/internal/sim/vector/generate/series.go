package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A Series is one vector, and is only ever stored whole: a load that spans two recent stores would stall.
const sStep, sHalf, sVoid, sInRow = 8, 16, 24, 28

func quadWords(name string, values ...uint64) Mem {
	return table(name, 8, func(i int) uint32 { return uint32(values[i/2] >> (i % 2 * 32)) })
}

func oddQuads() Mem   { return quadWords("oddQuads", 0, 1<<64-1, 0, 1<<64-1) }
func upperQuads() Mem { return quadWords("upperQuads", 0, 0, 1<<64-1, 1<<64-1) }

// numbers returns the bits of a series that hold its three numbers.
func (s shape) numbers() Mem {
	bits := map[shape]uint64{narrow: 1<<32 - 1, wide: 1<<64 - 1}[s]
	return quadWords("numbers"+s.name, bits, bits, bits, 0)
}

// large returns the bits without which a series rises from lane to lane of each half, and stays below the sign.
func (s shape) large() Mem {
	top := map[shape]int{narrow: 31, wide: 63}[s]
	return quadWords("large"+s.name, ^uint64(0)<<(top-1), ^uint64(0)<<(top-6), ^uint64(0)<<(top-2), 0)
}

// needSeries goes to a label unless the warp is whole and the series all hold.
func needSeries(otherwise string, series ...Mem) {
	LEAL(at(R10, 1), EDX)
	if len(series) == 0 {
		TESTL(EDX, EDX)
	}
	for _, s := range series {
		ORL(s.Offset(sVoid), EDX)
	}
	JNZ(LabelRef(otherwise))
}

// twin begins a kernel whose first n sources are series.
func twin(name, doc string, n int) [3]Mem {
	kernel(name+"Series", doc)
	series := sources(n)
	needSeries("byRows", series[:n]...)
	return series
}

// storeSeries writes Y0 to d and goes on.
func (s shape) storeSeries() {
	VPAND(s.numbers(), Y0, Y0)
	VMOVDQU(Y0, row(opD, RDX))
	next()
	exit("byRows")
}

func (s shape) seriesOf(name, doc string, n int, f step) {
	series := twin(name, doc, n)
	f(Y0, series[0], series[1], series[2])
	s.storeSeries()
}

// scaling applies an instruction to each number of a, and the first of b.
func scaling(instruction func(...Op)) step {
	return func(d VecPhysical, a, b, _ Mem) {
		VMOVDQU(a, d)
		VPBROADCASTQ(b, Y8)
		instruction(Y8, d, d)
	}
}

func series() {
	for _, s := range []shape{narrow, wide} {
		s.seriesOf("move"+s.name, "", 1, func(d VecPhysical, a, _, _ Mem) { VMOVDQU(a, d) })
		s.seriesOf("add"+s.name, "", 2, binary(VPADDQ))
		s.seriesOf("sub"+s.name, "", 2, binary(VPSUBQ))
		s.seriesOf("left"+s.name, "b is uniform", 2, scaling(VPSLLVQ))
		twin("first"+s.name, "of the uniform row a", 0)
		s.storeUniform(row(opA, RAX))
		s.spreadSeries()
		s.compareSpaced()
	}
	narrow.seriesOf("mul32", "b is uniform", 2, scaling(VPMULUDQ))
	narrow.seriesOf("mad32", "b is uniform", 3, func(d VecPhysical, a, b, c Mem) {
		scaling(VPMULUDQ)(d, a, b, c)
		VPADDQ(c, d, d)
	})
	wide.seriesOf("mul64", "b is uniform", 2, scaling(func(...Op) {
		VPSHUFD(U8(0xb1), Y8, Y9)
		VPMULLD(Y0, Y9, Y9)
		VPMULUDQ(Y8, Y0, Y0)
		addCrossTerms(Y9, Y0)
	}))
	for _, n := range []named{{"U", VPMULUDQ}, {"S", VPMULDQ}} {
		wide.seriesOf("mulWide"+n.name, "of uniform ones", 2, scaling(n.instruction))
		wide.seriesOf("mulWideSpaced"+n.name, "a must not wrap, and b is uniform", 2, scaling(func(o ...Op) {
			VPTEST(narrow.large(), Y0)
			JNZ(LabelRef("byRows"))
			n.instruction(o...)
		}))
	}
	for _, n := range []named{{"and", fixed(VPAND)}, {"or", fixed(VPOR)}, {"xor", fixed(VPXOR)}, {"rightU", VPSRLVQ},
		{"rightS32", VPSRAVD}, {"minS32", VPMINSD}, {"maxS32", VPMAXSD}, {"minU32", VPMINUD}, {"maxU32", VPMAXUD}} {
		wide.seriesOf(n.name, "of uniform ones", 2, binary(n.instruction))
	}
	splits()
	compareUniform()

	twin("word", "the word c bytes into the source b", 0)
	narrow.storeUniform(source(opC))
	kernel("threadSeries", "the series c bytes into the source b")
	from := source(opC)
	needSeries("byRows", from)
	VMOVDQU(from, Y0)
	narrow.storeSeries()

	rowsInstead()
}

func (s shape) storeUniform(value Mem) {
	map[shape]func(from, to Op){narrow: VMOVD, wide: VMOVQ}[s](value, X0)
	s.storeSeries()
}

// splits writes the shift and the mask that take a thread's number apart. They need each half of the warp to lie on
// one side of the cut.
func splits() {
	split := func(name, doc string, f func(step, b Mem)) {
		series := twin(name, doc, 2)
		a := series[0]
		VMOVDQU(a, Y0)
		VPTEST(narrow.large(), Y0)
		JNZ(LabelRef("byRows"))
		// R13 and R14 are the first lanes of the halves, and EDX the bits that vary within one.
		MOVL(a, R13L)
		MOVL(a.Offset(sHalf), R14L)
		ADDL(R13L, R14L)
		IMUL3L(U8(15), a.Offset(sStep), ECX)
		LEAL(Mem{Base: R13, Index: RCX, Scale: 1}, EDX)
		ADDL(R14L, ECX)
		XORL(R13L, EDX)
		XORL(R14L, ECX)
		ORL(ECX, EDX)
		f(a.Offset(sStep), series[1])
		SUBL(R13L, R14L)
		VMOVD(R13L, X0)
		VPINSRD(U8(2), EDX, X0, X0)
		VMOVD(R14L, X1)
		VINSERTI128(U8(1), X1, Y0, Y0)
		narrow.storeSeries()
	}
	split("rightSpaced", "b is uniform and below 32", func(_, b Mem) {
		MOVL(b, ECX)
		for _, r := range []Register{R13L, R14L, EDX} {
			SHRL(CL, r)
		}
		TESTL(EDX, EDX)
		JNZ(LabelRef("byRows"))
	})
	split("andSpaced", "b is uniform", func(step, b Mem) {
		ANDL(b, R13L)
		ANDL(b, R14L)
		ORL(U8(1), EDX)
		BSRL(EDX, ECX)
		MOVL(U32(2), EDX)
		SHLL(CL, EDX)
		LEAL(at(RDX, -1), ECX)
		MOVL(ECX, EDX)
		ANDL(b, EDX)
		JZ(LabelRef("level"))
		CMPL(ECX, EDX)
		JNE(LabelRef("byRows"))
		MOVL(step, EDX)
		Label("level")
	})
}

// storeAnswer writes EAX, xored with c, to the predicate d of a whole warp.
func storeAnswer() {
	XORL(opC, EAX)
	MOVL(EAX, row(opD, RDX))
	next()
	exit("byRows")
}

func compareUniform() {
	for _, c := range []struct {
		name  string
		shape shape
		set   func(Op)
	}{{"equal", wide, SETEQ}, {"greaterU", wide, SETHI}, {"greaterS32", narrow, SETGT}, {"greaterS64", wide, SETGT}} {
		series := twin(c.name, "of uniform ones", 2)
		MOVQ(series[0], RCX)
		XORL(EAX, EAX)
		if c.shape == wide {
			CMPQ(RCX, series[1])
		} else {
			CMPL(ECX, series[1])
		}
		c.set(AL)
		NEGL(EAX)
		storeAnswer()
	}
}

// compareSpaced writes comparisons that all lanes answer alike. The difference is extreme at the ends of a half.
func (s shape) compareSpaced() {
	for _, name := range []string{"greater", "equal"} {
		series := twin(name+"Spaced"+s.name, "neither may wrap", 2)
		VMOVDQU(series[0], Y0)
		VPOR(series[1], Y0, Y1)
		VPTEST(s.large(), Y1)
		JNZ(LabelRef("byRows"))
		VPSUBQ(series[1], Y0, Y0)
		VPERMQ(U8(0x55), Y0, Y1)
		VPSLLQ(U8(4), Y1, Y2)
		VPSUBQ(Y1, Y2, Y1)
		VPAND(oddQuads(), Y1, Y1)
		VPERMQ(U8(0xa0), Y0, Y2)
		VPERMQ(U8(0), Y0, Y0)
		VPAND(upperQuads(), Y2, Y2)
		VPADDQ(Y2, Y0, Y0)
		VPADDQ(Y1, Y0, Y0)
		VPCMPGTQ(splat(0), Y0, Y1)
		VMOVMSKPD(Y1, ECX)
		MOVL(I32(map[string]int32{"greater": -1}[name]), EAX)
		CMPL(ECX, U8(15))
		JEQ(LabelRef("agreed"))
		if name == "equal" {
			VMOVMSKPD(Y0, ECX)
			XORL(U8(15), ECX)
		}
		TESTL(ECX, ECX)
		JNZ(LabelRef("byRows"))
		XORL(EAX, EAX)
		Label("agreed")
		storeAnswer()
	}
}

func (s shape) spreadSeries() {
	kernel("spreadSeries"+s.name, "writes the series a to its row d, unless that has it")
	a := row(opA, RAX)
	CMPL(a.Offset(sInRow), U8(0))
	JNE(LabelRef("done"))
	add := map[shape]func(...Op){narrow: VPADDD, wide: VPADDQ}[s]
	for i, d := range []VecPhysical{Y0, Y8, Y9} {
		map[shape]func(...Op){narrow: VPBROADCASTD, wide: VPBROADCASTQ}[s](a.Offset(8*i), d)
	}
	if s == narrow {
		VPMULLD(laneNumbers(), Y8, Y10)
		add(Y10, Y0, Y0)
		VPSLLD(U8(3), Y8, Y8)
	} else {
		for _, lanes := range []Mem{oddQuads(), upperQuads()} {
			VPAND(lanes, Y8, Y10)
			add(Y10, Y0, Y0)
			add(Y8, Y8, Y8)
		}
	}
	d := row(opD, RDX)
	for i := range s.vectors {
		if half := s.vectors / 2; i >= half {
			add(Y9, y[i-half], y[i])
		} else if i > 0 {
			add(Y8, y[i-1], y[i])
		}
		VMOVDQU(y[i], d.Offset(32*i))
	}
	VMOVDQU(quadWords("inRow", 0, 0, 0, 1<<32), Y0)
	VPOR(a, Y0, Y0)
	VMOVDQU(Y0, a)
	Label("done")
	next()
}

// rowsInstead writes the ways to the rows' kernels and back.
func rowsInstead() {
	prepare := func() {
		series := sources(2)
		d := row(opD, RDX)
		MOVL(d.Offset(sInRow), ECX)
		ANDL(series[0].Offset(sInRow), ECX)
		ANDL(series[1].Offset(sInRow), ECX)
		JZ(LabelRef("owed"))
		MOVL(ECX, d.Offset(sVoid))
		next()
		Label("owed")
		skip(opC)
		jump(opKernel)
	}
	kernel("useRows", "voids the series d, but goes k bytes on if the warp is whole, and c if a, b or d is not in its row")
	CMPL(mask, I8(-1))
	JEQ(LabelRef("whole"))
	prepare()
	Label("whole")
	skip(opK)
	jump(opKernel)

	kernel("byRows", "goes to the useRows that is k bytes on, and does it even for a whole warp")
	skip(opK)
	prepare()

	kernel("skip", "goes k bytes on")
	skip(opK)
	dispatch()
}
