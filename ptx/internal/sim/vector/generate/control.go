package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func control() {
	TEXT("enter", NOSPLIT|NOFRAME, "func(m, from *byte)")
	Load(Param("m"), machine)
	Load(Param("from"), op)
	MOVQ(mFrame, frame)
	MOVQ(mStatic, static)
	SUBQ(I32(-1<<31), static)
	MOVL(U32(goMode), mMode)
	MOVL(mMask, mask)
	MOVL(mHorizon, horizon)
	MOVL(opPC, EAX)
	INCL(EAX)
	setLimit(EAX)
	jump(opKernel)

	TEXT("Prefetch", NOSPLIT|NOFRAME, "func(address uintptr)")
	PREFETCHT0(at(Load(Param("address"), RAX), 0))
	RET()

	kernel("leave", "ends the stretch before this instruction")
	MOVL(opPC, EAX)
	CMPL(mParted, U8(0))
	JNE(LabelRef("parted"))
	Label("end")
	MOVL(EAX, mPC)
	MOVL(horizon, mHorizon)
	VZEROUPPER()
	CMPL(mMode, U32(goMode))
	JEQ(LabelRef("done"))
	VLDMXCSR(splat32(goMode))
	Label("done")
	RET()
	Label("parted")
	arrive("end")

	piece("changeMode")
	VLDMXCSR(opK)
	MOVL(EAX, mMode)
	jump(opKernel)

	kernel("require", "leaves unless the predicate a^k holds in all lanes")
	predicate(mask)
	CMPL(EAX, mask)
	JNE(LabelRef("leave"))
	next()

	kernel("requireUnwatched", "leaves if one of the events k is watched, or one of the lanes b is missing")
	MOVL(mWatched, EAX)
	ANDL(opK, EAX)
	ANDNL(opB, mask, EBX)
	ORL(EBX, EAX)
	JNZ(LabelRef("leave"))
	next()

	kernel("guard", "keeps the lanes in which a^k holds, and goes c bytes on if there are none")
	predicate(mask)
	JZ(LabelRef("skip"))
	MOVL(EAX, mask)
	ADDQ(U8(opBytes), op)
	jump(opKernel)
	Label("skip")
	skip(opC)
	dispatch()

	kernel("unguard", "")
	MOVL(mActive, mask)
	next()

	branch()
}

func skip(bytes Mem) {
	MOVLQSX(bytes, RAX)
	ADDQ(RAX, op)
}

// predicate sets EAX to those of some lanes in which a^k holds.
func predicate(lanes Op) {
	MOVL(row(opA, RAX), EAX)
	XORL(opK, EAX)
	ANDL(lanes, EAX)
}

// setLimit makes the stretch end at the horizon, or at the stop if that lies between there and an instruction.
func setLimit(from Register) {
	MOVL(mStop, limit)
	CMPL(limit, from)
	CMOVLLT(horizon, limit)
	CMPL(limit, horizon)
	CMOVLGT(horizon, limit)
}

// shape is how the lanes of a row lie in vectors.
type shape struct {
	name           string
	vectors, lanes int
}

var (
	narrow = shape{"32", 4, 8}
	wide   = shape{"64", 8, 4}
)

// store writes the result to d and goes on.
func (s shape) store() {
	if present != nil {
		present.leavesResult = true
	}
	d := row(opD, RDX)
	CMPL(mask, I8(-1))
	JNE(LabelRef("storeSome" + s.name))
	for i := range s.vectors {
		VMOVDQU(y[i], d.Offset(32*i))
	}
	next()
	exit("storeSome" + s.name)
}

// spreadMask gives each lane of the i-th vector, in its sign, its bit of a mask that is in all words of from.
func (s shape) spreadMask(from, to VecPhysical, i int) {
	shifts := table("signShifts"+s.name, 8*s.vectors, func(word int) uint32 { return uint32(31 - word*s.lanes/8) })
	VPSLLVD(shifts.Offset(32*i), from, to)
}

func broadcastMask(to VecPhysical) {
	VMOVD(mask, to.AsX())
	VPBROADCASTD(to.AsX(), to)
}

// gatherSigns sets EAX to the signs of the lanes that a function puts in a vector.
func (s shape) gatherSigns(vector func(i int) VecPhysical) {
	for i := range s.vectors {
		to := map[bool]Register{true: EAX, false: EDX}[i == 0]
		map[shape]func(from, to Op){narrow: VMOVMSKPS, wide: VMOVMSKPD}[s](vector(i), to)
		if i > 0 {
			SHLL(U8(i*s.lanes), EDX)
			ORL(EDX, EAX)
		}
	}
}

// endings are the rarer ways to store a result.
func endings() {
	for _, s := range []shape{narrow, wide} {
		piece("storeSome" + s.name)
		broadcastMask(Y8)
		for i := range s.vectors {
			s.spreadMask(Y8, Y9, i)
			VMOVDQU(at(RDX, 32*i), Y10)
			VBLENDVPS(Y9, y[i], Y10, Y10)
			VMOVDQU(Y10, at(RDX, 32*i))
		}
		next()
	}

	piece("nan32") // a GPU has one f32 NaN
	for _, d := range y[:narrow.vectors] {
		VCMPPS(unordered, d, d, Y8)
		VBLENDVPS(Y8, splat32(0x7fffffff), d, d)
	}
	narrow.store()

	piece("nan64") // the payload of an f64 NaN is left to the definition
	wide.gatherSigns(func(i int) VecPhysical {
		VCMPPD(unordered, y[i], y[i], Y8)
		return Y8
	})
	TESTL(EAX, mask)
	JNZ(LabelRef("leave"))
	wide.store()
}

// storeFloats is store for results that may be NaNs.
func (s shape) storeFloats() {
	compare := map[shape]func(...Op){narrow: VCMPPS, wide: VCMPPD}[s]
	compare(unordered, Y0, Y1, Y8)
	for i := 2; i < s.vectors; i += 2 {
		compare(unordered, y[i], y[i+1], Y9)
		VPOR(Y9, Y8, Y8)
	}
	VTESTPS(Y8, Y8)
	JNZ(LabelRef("nan" + s.name))
	s.store()
	exit("nan" + s.name)
}

// storePredicate writes EAX to d and goes on.
func storePredicate() {
	d := row(opD, RDX)
	XORL(d, EAX)
	ANDL(mask, EAX)
	XORL(EAX, d)
	next()
}
