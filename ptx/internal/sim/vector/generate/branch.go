package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A warp can be in two parts, which go in the order that the scheduler has without a seed: first the lanes that do not
// take the branch. After that, lanes can only leave for the joint at which the other part waits, as they do from a
// loop. The order of the parts after a turn's last step is the scheduler's business, so nothing changes then.

func branch() {
	kernel("branch", "goes to instruction b, which is c bytes on, if a^k holds; lanes that differ meet at instruction d")
	TESTL(U32(watchedBranches), mWatched)
	JNZ(LabelRef("leave"))
	predicate(mask)
	JZ(LabelRef("onward"))
	CMPL(EAX, mask)
	JNE(LabelRef("differ"))
	Label("taken")
	MOVL(opB, EAX)
	SUBL(opPC, horizon)
	LEAL(Mem{Base: R12, Index: RAX, Scale: 1, Disp: -1}, horizon)
	setLimit(EAX)
	skip(opC)
	CMPL(opPC, limit)
	JGE(LabelRef("leave"))
	jump(opKernel)

	Label("differ")
	MOVL(opPC, EBX)
	INCL(EBX)
	stepsLeft(EBX, "leave")
	MOVL(opD, EDX)
	CMPL(mParted, U8(0))
	JNE(LabelRef("again"))
	CMPB(mMayPart, U8(0))
	JEQ(LabelRef("leave"))
	TESTL(EDX, EDX)
	JS(LabelRef("leave"))
	MOVL(EDX, mStop)
	setLimit(EBX)
	MOVL(opB, EDX)
	MOVL(EDX, mPartedPC)
	MOVLQSX(opC, RDX)
	ADDQ(op, RDX)
	MOVQ(RDX, mPartedOp)
	Label("takenWait")
	setAside()
	Label("onward")
	next()

	Label("again")
	CMPL(EDX, mStop)
	JNE(LabelRef("leave"))
	CMPL(EDX, mPartedPC)
	JNE(LabelRef("leave"))
	CMPL(EDX, opB)
	JEQ(LabelRef("takenWait"))
	CMPL(EDX, EBX)
	JNE(LabelRef("leave"))
	XORL(mask, EAX)
	setAside()
	JMP(LabelRef("taken"))
}

// stepsLeft sets ECX to the steps that are left at an instruction, and goes to a label if there are none.
func stepsLeft(pc Op, otherwise string) {
	MOVL(horizon, ECX)
	SUBL(pc, ECX)
	JLE(LabelRef(otherwise))
}

// setAside adds the lanes EAX to the parted ones.
func setAside() {
	ORL(EAX, mParted)
	XORL(mask, EAX)
	activate()
}

// activate makes EAX the lanes that take the ECX steps that are left.
func activate() {
	POPCNTL(mask, EDX)
	POPCNTL(EAX, EBX)
	SUBL(EDX, EBX)
	IMULL(ECX, EBX)
	ADDL(EBX, mPromised)
	MOVL(EAX, mask)
	MOVL(EAX, mActive)
}

// arrive is for the lanes of a parted warp that leave at the instruction EAX. At the joint they join the others, or
// let those catch up.
func arrive(otherwise string) {
	CMPL(EAX, mStop)
	JNE(LabelRef(otherwise))
	stepsLeft(EAX, otherwise)
	CMPL(EAX, mPartedPC)
	JNE(LabelRef("swap"))
	MOVL(mParted, EAX)
	ORL(mask, EAX)
	activate()
	MOVL(U32(0), mParted)
	MOVL(I32(-1), mStop)
	MOVL(horizon, limit)
	jump(opKernel)

	Label("swap")
	MOVL(mPartedPC, EDX)
	MOVL(EAX, mPartedPC)
	LEAL(Mem{Base: RCX, Index: RDX, Scale: 1}, horizon)
	setLimit(EDX)
	MOVQ(mPartedOp, op)
	MOVL(mParted, EAX)
	MOVL(mask, mParted)
	activate()
	jump(opKernel)
}
