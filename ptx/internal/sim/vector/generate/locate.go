package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// Most accesses have the same pattern each time: their lanes lie at the same distances from the first. So a window
// keeps the pattern with its extremes, and an access that matches it is checked by its first lane alone.

func (s shape) locate() {
	kernel("locate"+s.name, "checks the base a against the window b and the alignment k+1")
	s.distances(sources(2)[0])
	for i, d := range y[:s.vectors] {
		VPXOR(wBases.Offset(32*i), d, Y9)
		if i == 0 {
			VMOVDQA(Y9, Y8)
		} else {
			VPOR(Y9, Y8, Y8)
		}
	}
	MOVBLZX(wRegion, ECX)
	VPTEST(Y8, Y8)
	JNZ(LabelRef("measure"))
	CMPL(mask, wMask)
	JNE(LabelRef("measure"))
	needStride("measure")
	Label("check")
	s.check()
	Label("measure")
	s.measure()
	JMP(LabelRef("check"))
}

// locateSeries stands before a locate. It does that one's work without reading a row, if the steps are those of the
// window's pattern.
func (s shape) locateSeries() {
	kernel("locateSeries"+s.name, "does the next locate by the series a, or else writes that to its row d")
	base := sources(2)[0]
	needSeries("irregular", base)
	VMOVDQU(base.Offset(sStep), X0)
	VPXOR(wSteps, X0, X1)
	VPTEST(X1, X1)
	JNZ(LabelRef("other"))
	MOVL(wMask, EDX)
	ANDL(wSpaced, EDX)
	CMPL(EDX, mask)
	JNE(LabelRef("other"))
	MOVBLZX(wRegion, ECX)
	needStride("other")
	MOVQ(base, RAX)
	ADDQ(U8(opBytes), op)
	s.check()

	Label("other")
	VMOVDQU(X0, wSteps)
	MOVL(mask, wSpaced)
	jump(symbol("spreadSeries" + s.name))
	Label("irregular")
	MOVL(U32(0), wSpaced)
	jump(symbol("spreadSeries" + s.name))
}

// needStride goes to a label unless the region RCX has the stride with which the pattern was measured.
func needStride(otherwise string) {
	MOVL(mStrides.Idx(RCX, 4), EDX)
	CMPL(EDX, wStride)
	JNE(LabelRef(otherwise))
}

// check ends a locate whose first lane has the base RAX, and whose others lie as the pattern says.
func (s shape) check() {
	if s == wide {
		ADDQ(wBias, RAX)
	} else {
		ADDL(wBias, EAX)
	}
	MOVL(wLimit, EDX)
	for _, extreme := range []Mem{wLow, wHigh} {
		MOVLQSX(extreme, R13)
		ADDQ(RAX, R13)
		CMPQ(R13, RDX)
		JCC(LabelRef("leave"))
	}
	TESTL(EAX, opK)
	JNZ(LabelRef("leave"))
	MOVQ(wData, RDX)
	ADDQ(mRegions.Idx(RCX, 8), RDX)
	ADDQ(RAX, RDX)
	MOVQ(RDX, mData)
	TESTL(ECX, ECX)
	JNZ(LabelRef("near"))
	// The processor sees one load for all instructions, and so cannot tell that each moves on by a stride of its own.
	LEAQ(Mem{Base: RDX, Index: RDX, Scale: 1}, RCX)
	SUBQ(wLast, RCX)
	MOVQ(RDX, wLast)
	PREFETCHT0(at(RCX, 0))
	PREFETCHT0(at(RCX, 64))
	Label("near")
	LEAQ(wPattern, RDX)
	MOVQ(RDX, mPattern)
	CMPB(wStores, U8(0))
	JEQ(LabelRef("count"))
	MOVQ(mStores, RDX)
	INCQ(at(RDX, 0))

	Label("count")
	CMPB(wHeld, U8(0))
	JNE(LabelRef("hold"))
	MOVQ(wTotals, RDX)
	TESTQ(RDX, RDX)
	JZ(LabelRef("done"))
	MOVBLZX(wPhaseBits, ECX)
	ANDL(EAX, ECX)
	CMPB(CL, wPhase)
	JNE(LabelRef("hold"))
	VPMOVZXDQ(wAdds, X8)
	VPADDQ(at(RDX, 0), X8, X8)
	VMOVDQU(X8, at(RDX, 0))
	Label("done")
	CMPB(wClaims, U8(0))
	JNE(LabelRef("claim"))
	next()

	Label("claim")
	MOVB(U8(1), mClaiming)
	Label("hold")
	s.hold()
}

// distances sets RAX to the first busy lane's base, and the first of y to each lane's distance from that.
func (s shape) distances(base Mem) {
	TZCNTL(mask, ECX)
	first := base.Idx(RCX, uint8(32/s.lanes))
	map[shape]func(...Op){narrow: VPBROADCASTD, wide: VPBROADCASTQ}[s](first, Y8)
	for i, d := range y[:s.vectors] {
		VMOVDQU(base.Offset(32*i), d)
		map[shape]func(...Op){narrow: VPSUBD, wide: VPSUBQ}[s](Y8, d, d)
	}
	if s == wide {
		MOVQ(first, RAX)
	} else {
		MOVL(first, EAX)
	}
	CMPL(mask, I8(-1))
	JEQ(LabelRef("whole"))
	broadcastMask(Y8)
	for i, d := range y[:s.vectors] {
		s.spreadMask(Y8, Y9, i)
		VPSRAD(U8(31), Y9, Y9)
		VPAND(Y9, d, d)
	}
	Label("whole")
}

// hold ends the stretch, with the offsets written out.
func (s shape) hold() {
	MOVQ(mOffsets, RDX)
	VMOVQ(RAX, X8)
	VPBROADCASTQ(X8, Y8)
	for i := range wide.vectors {
		if s == wide {
			VPADDQ(wBases.Offset(32*i), Y8, Y9)
		} else {
			VPMOVSXDQ(wBases.Offset(16*i), Y9)
			VPADDQ(Y9, Y8, Y9)
		}
		VMOVDQU(Y9, at(RDX, 32*i))
	}
	LEAQ(at(op, opBytes), RAX)
	MOVQ(RAX, mHeld)
	MOVL(mask, mMask)
	JMP(LabelRef("leave"))
}

// measure makes the distances the window's pattern. It leaves if they are misaligned, or a gigabyte or more.
func (s shape) measure() {
	MOVL(U32(0), wMask)
	VPXOR(Y8, Y8, Y8)
	for i, d := range y[:s.vectors] {
		VMOVDQU(d, wBases.Offset(32*i))
		if s == wide {
			VPADDQ(splat(1<<30), d, Y9)
		} else {
			VPADDD(splat32(1<<30), d, Y9)
		}
		VPOR(Y9, Y8, Y8)
	}
	VPTEST(map[shape]Mem{narrow: splat32(1 << 31), wide: splat(1<<64 - 1<<31)}[s], Y8)
	JNZ(LabelRef("leave"))
	for i := 0; s == wide && i < narrow.vectors; i++ {
		halves(lowHalves, y[2*i], y[2*i+1], y[i])
	}
	reduce(VPMINSD, wLow)
	reduce(VPMAXSD, wHigh)
	reduce(fixed(VPOR), wSpread)
	MOVL(wSpread, EDX)
	TESTL(EDX, opK)
	JNZ(LabelRef("leave"))

	MOVL(mStrides.Idx(RCX, 4), EDX)
	MOVL(EDX, wStride)
	VPBROADCASTD(wStride, Y8)
	for i, d := range y[:narrow.vectors] {
		VPMULLD(laneNumbers().Offset(32*i), Y8, Y9)
		VPADDD(Y9, d, d)
		VMOVDQU(d, wPattern.Offset(4+32*i))
	}
	VPBROADCASTD(wPattern.Offset(8), Y8) // the second lane's place
	VPBROADCASTD(wPattern.Offset(4+4*16), Y10)
	for i := range 2 {
		VPMULLD(laneNumbers().Offset(32*i), Y8, Y9)
		VPXOR(Y9, y[i], y[i])
		VPADDD(Y10, Y9, Y9)
		VPXOR(Y9, y[2+i], y[2+i])
	}
	VPOR(Y0, Y1, Y0)
	VPOR(Y2, Y3, Y2)
	VPOR(Y0, Y2, Y0)
	MOVL(I32(unevenStep), EDX)
	VPTEST(Y0, Y0)
	CMOVLEQ(wPattern.Offset(8), EDX)
	MOVL(EDX, wPattern)
	MOVL(mask, wMask)
	MOVL(wHigh, EDX)
	SUBL(wLow, EDX)
	CMPL(EDX, wSnug)
	JCS(LabelRef("check"))
	MOVB(U8(noPhase), wPhase)
	MOVL(U32(0), wSnug)
}

// reduce combines all lanes of the first four of y.
func reduce(combine func(...Op), to Mem) {
	combine(Y0, Y1, Y8)
	combine(Y2, Y3, Y9)
	combine(Y8, Y9, Y8)
	VEXTRACTI128(U8(1), Y8, X9)
	for _, swap := range []U8{0x4e, 0xb1} {
		combine(X8, X9, X8)
		VPSHUFD(swap, X8, X9)
	}
	combine(X8, X9, X8)
	VMOVD(X8, to)
}

func laneNumbers() Mem {
	return table("laneNumbers", 32, func(lane int) uint32 { return uint32(lane) })
}
