package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// An access is a locate, which leaves mData and mPattern, and then a move for each element. An idle lane is
// given the place of the first busy one, so that a load need not skip it.

const unevenStep = -1

func memory() {
	narrow.locate()
	wide.locate()
	narrow.locateSeries()
	wide.locateSeries()
	permute()
	for _, size := range []int{1, 2, 4, 8} {
		load(size)
		store(size)
	}
	atomicAdd()
	loadQuad()
	storeQuad()

	kernel("fetchWord", "the word k bytes into the source b, in every lane")
	spread(source(opK))
	kernel("fetchRow", "the row k bytes into the source b")
	from := source(opK)
	for i, d := range y[:narrow.vectors] {
		VMOVDQU(from.Offset(32*i), d)
	}
	narrow.store()
}

func permute() {
	kernel("permute32", "lane b of the row a")
	rows, from := sources(2), []VecPhysical{Y4, Y5, Y6, Y7}
	for i, d := range from {
		VMOVDQU(rows[0].Offset(32*i), d)
	}
	for i, d := range y[:narrow.vectors] {
		VMOVDQU(rows[1].Offset(32*i), Y8)
		VPSLLD(U8(28), Y8, Y9)
		for j, pair := range []VecPhysical{d, Y10} {
			VPERMD(from[2*j], Y8, pair)
			VPERMD(from[2*j+1], Y8, Y11)
			VBLENDVPS(Y9, Y11, pair, pair)
		}
		VPSLLD(U8(27), Y8, Y9)
		VBLENDVPS(Y9, Y10, d, d)
	}
	narrow.store()
}

func source(offset Mem) Mem {
	MOVL(opB, EBX)
	MOVL(offset, EAX)
	ADDQ(mSources.Idx(RBX, 8), RAX)
	return at(RAX, 0)
}

// ownPattern ends a kernel that prepares a load from RAX, at places that a function gives.
func ownPattern(places func(d VecPhysical, i int)) {
	MOVQ(RAX, mData)
	for i, d := range y[:narrow.vectors] {
		places(d, i)
		VMOVDQU(d, mOwn.Offset(4+32*i))
	}
	MOVL(I32(unevenStep), mOwn)
	LEAQ(mOwn, RAX)
	MOVQ(RAX, mPattern)
	next()
}

// element sets RDX to the start of the element that is k bytes into the first lane's access, and R13 to the pattern.
func element() (step Mem) {
	MOVL(opK, EDX)
	ADDQ(mData, RDX)
	MOVQ(mPattern, R13)
	return at(R13, 0)
}

// place returns a lane's element.
func place(lane int) Mem {
	MOVLQSX(at(R13, 4+4*lane), RCX)
	return Mem{Base: RDX, Index: RCX, Scale: 1}
}

// starts returns where the elements of each half of the warp begin.
func starts() [2]Mem { return [2]Mem{at(RDX, 0), place(16)} }

func shapeOf(size int) shape { return map[bool]shape{false: narrow, true: wide}[size == 8] }

func load(size int) {
	s := shapeOf(size)
	broadcast := map[int]func(...Op){1: VPBROADCASTB, 2: VPBROADCASTW, 4: VPBROADCASTD, 8: VPBROADCASTQ}[size]
	kernel(fmt.Sprint("load", 8*size), "")
	step, start, half := element(), starts(), s.vectors/2
	CMPL(step, U8(size))
	JNE(LabelRef("apart"))
	for i := range s.vectors {
		map[int]func(...Op){1: VPMOVZXBD, 2: VPMOVZXWD, 4: VMOVUPS, 8: VMOVUPS}[size](start[i/half].Offset(i%half*s.lanes*size), y[i])
	}
	JMP(LabelRef("done"))

	Label("apart")
	CMPL(step, U8(0))
	JEQ(LabelRef("identical"))
	// Separate loads are faster than VPGATHERDD on most processors.
	for lane := range 32 {
		d, within, words := y[lane/s.lanes], lane%s.lanes, 8/s.lanes
		if within == 0 {
			broadcast(place(lane), d)
		} else {
			broadcast(place(lane), Y8)
			VPBLENDD(U8((1<<words-1)<<(within*words)), Y8, d, d)
		}
	}
	JMP(LabelRef("cut"))

	Label("identical")
	for i, d := range y[:s.vectors] {
		if i%half == 0 {
			broadcast(start[i/half], d)
		} else {
			VMOVDQA(y[i-1], d)
		}
	}
	Label("cut")
	for i := 0; size < 4 && i < s.vectors; i++ {
		VPAND(splat32(1<<(8*size)-1), y[i], y[i])
	}
	Label("done")
	s.store()
}

func store(size int) {
	s := shapeOf(size)
	kernel(fmt.Sprint("store", 8*size), "of a")
	a := row(opA, RAX)
	step := element()
	if size >= 4 {
		CMPL(step, U8(size))
		JNE(LabelRef("scatter"))
		CMPL(mask, I8(-1))
		JNE(LabelRef("scatter"))
		start, half := starts(), s.vectors/2
		for i := range s.vectors {
			VMOVDQU(a.Offset(32*i), Y0)
			VMOVDQU(Y0, start[i/half].Offset(i%half*32))
		}
		JMP(LabelRef("done"))
	}
	Label("scatter")
	MOVL(mask, R14L)
	Label("lane")
	TZCNTL(R14L, EBX)
	MOVLQSX(at(R13, 4).Idx(RBX, 4), RCX)
	if s == wide {
		MOVQ(a.Idx(RBX, 8), RBX)
	} else {
		MOVL(a.Idx(RBX, 4), EBX)
	}
	move := map[int]func(from, to Op){1: MOVB, 2: MOVW, 4: MOVL, 8: MOVQ}[size]
	move(map[int]Register{1: BL, 2: BX, 4: EBX, 8: RBX}[size], Mem{Base: RDX, Index: RCX, Scale: 1})
	BLSRL(R14L, R14L)
	JNZ(LabelRef("lane"))
	Label("done")
	next()
}

func atomicAdd() {
	kernel("atomicAdd32", "adds a to memory, lowest lane first, and sets d to what was there")
	a, d := row(opA, RAX), row(opD, RBX)
	element()
	VMOVD(mask, X0) // the loop needs their registers
	VMOVD(limit, X1)
	Label("lane")
	TZCNTL(mask, R14L)
	MOVLQSX(at(R13, 4).Idx(R14, 4), RCX)
	MOVL(a.Idx(R14, 4), R11L)
	XADDL(R11L, Mem{Base: RDX, Index: RCX, Scale: 1})
	MOVL(R11L, d.Idx(R14, 4))
	BLSRL(mask, mask)
	JNZ(LabelRef("lane"))
	VMOVD(X0, mask)
	VMOVD(X1, limit)
	next()
}

// loadPair loads 16 bytes for each of two lanes.
func loadPair(low, high int, to VecPhysical) {
	VMOVDQU(place(low), to.AsX())
	VINSERTI128(U8(1), place(high), to, to)
}

// transpose turns each half of Y0 to Y3 over, as a square of four by four words.
func transpose() {
	VUNPCKLPS(Y1, Y0, Y4)
	VUNPCKHPS(Y1, Y0, Y5)
	VUNPCKLPS(Y3, Y2, Y6)
	VUNPCKHPS(Y3, Y2, Y7)
	VUNPCKLPD(Y6, Y4, Y0)
	VUNPCKHPD(Y6, Y4, Y1)
	VUNPCKLPD(Y7, Y5, Y2)
	VUNPCKHPD(Y7, Y5, Y3)
}

// quad moves four words for each lane of a whole warp, eight lanes at a time. It stands before the four moves of
// single words, takes their rows from the given field, and skips them.
func quad(name string, field Mem, body func(first int, rows [4]Mem)) {
	kernel(name, "does the next four moves at once, if the warp is whole")
	CMPL(mask, I8(-1))
	JNE(LabelRef("done"))
	var rows [4]Mem
	for i, in := range []GPPhysical{RAX, RBX, R10, R14} {
		rows[i] = row(field.Offset(opBytes*(i+1)), in)
	}
	element()
	for first := 0; first < 32; first += 8 {
		body(first, rows)
	}
	MOVL(I32(-1), mask)
	ADDQ(U32(4*opBytes), op)
	Label("done")
	next()
}

func loadQuad() {
	quad("loadQuad", opD, func(first int, rows [4]Mem) {
		for i := range rows {
			loadPair(first+i, first+i+4, y[i])
		}
		transpose()
		for i, to := range rows {
			VMOVDQU(y[i], to.Offset(4*first))
		}
	})
}

func storeQuad() {
	quad("storeQuad", opA, func(first int, rows [4]Mem) {
		for i, from := range rows {
			VMOVDQU(from.Offset(4*first), y[i])
		}
		transpose()
		for i := range rows {
			VMOVDQU(y[i].AsX(), place(first+i))
		}
		for i := range rows {
			VEXTRACTI128(U8(1), y[i], place(first+4+i))
		}
	})
}
