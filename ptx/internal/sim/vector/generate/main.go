// Command generate writes the kernels of package vector in AVX2, and the list of their names. It is a module
// of its own, so that the product does not depend on avo.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"go/format"
	"log"
	"os"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

var listPath = flag.String("list", "", "the Go file for the names of the kernels")

// What the general registers hold from one kernel to the next. The others are free, but for those that Go keeps.
var (
	machine, op    = RDI, RSI
	frame, static  = R8, R9 // static is 2^31 too high, to suit the sign of a static Row
	mask           = R10L   // the lanes whose guard holds
	limit, horizon = R11L, R12L
)

// The fields of Op, Machine and Window.
var (
	opKernel, opPC, opK = at(op, 0), at(op, 8), at(op, 12)
	opD, opA, opB, opC  = at(op, 16), at(op, 20), at(op, 24), at(op, 28)

	mFrame, mStatic, mSources, mRegions = at(machine, 0), at(machine, 8), at(machine, 16), at(machine, 48)
	mStrides, mActive, mWatched         = at(machine, 72), at(machine, 84), at(machine, 88)
	mMask, mPC, mHorizon, mStop         = at(machine, 92), at(machine, 96), at(machine, 100), at(machine, 104)
	mMode                               = at(machine, 108)
	mStores, mOffsets, mHeld            = at(machine, 112), at(machine, 120), at(machine, 128)
	mData, mPattern, mOwn               = at(machine, 136), at(machine, 144), at(machine, 152)
	mParted, mPartedPC, mPromised       = at(machine, 284), at(machine, 288), at(machine, 292)
	mPartedOp, mMayPart, mClaiming      = at(machine, 296), at(machine, 304), at(machine, 305)

	window                            = RBX
	wBias, wData, wTotals, wLimit     = at(window, 0), at(window, 8), at(window, 16), at(window, 24)
	wRegion, wStores, wHeld, wPhase   = at(window, 28), at(window, 29), at(window, 30), at(window, 31)
	wPhaseBits, wClaims, wAdds, wMask = at(window, 32), at(window, 33), at(window, 36), at(window, 44)
	wLow, wHigh, wStride              = at(window, 48), at(window, 52), at(window, 56)
	wPattern, wSpread, wBases         = at(window, 60), at(window, 192), at(window, 256)
	wSpaced, wSteps                   = at(window, 196), at(window, 200)
	wSnug, wLast                      = at(window, 216), at(window, 224)
)

const (
	opBytes         = 32
	watchedBranches = 1
	goMode          = 0x1f80 // of MXCSR
	noPhase         = 0xff
)

// A kernel leaves its result in the first four or eight of y, and is free to use the others.
var y = []VecPhysical{Y0, Y1, Y2, Y3, Y4, Y5, Y6, Y7}

type listed struct {
	name, doc    string
	leavesResult bool
	chained      string
}

var (
	kernels []*listed
	present *listed // nil in a piece that is no kernel
)

func at(base Register, offset int) Mem { return Mem{Base: base, Disp: offset} }

func symbol(name string) Mem {
	return Mem{Symbol: Symbol{Name: "·" + name, Static: true}, Base: StaticBase}
}

// piece begins code that is only ever jumped to.
func piece(name string) {
	TEXT(name+"<>", NOSPLIT|NOFRAME, "func()")
	present = nil
}

// usesMode is set while the kernels for floating point are written. Their k is the MXCSR that they need. Changing
// that is slow, so it stays until another is needed or the stretch ends.
var usesMode bool

// kernel begins a piece that an Op can name. The doc may be empty.
func kernel(name, doc string) {
	name = strings.ToLower(name[:1]) + name[1:]
	piece(name)
	present = &listed{name: name, doc: doc}
	kernels = append(kernels, present)
	if usesMode {
		MOVL(opK, EAX)
		CMPL(EAX, mMode)
		JNE(LabelRef("changeMode"))
	}
}

// jump leaves the piece, which avo's own JMP cannot.
func jump(to Mem) { Instruction(&ir.Instruction{Opcode: "JMP", Operands: []Op{to}, IsTerminal: true}) }

// exit defines a label that leads to another piece, as a conditional jump needs.
func exit(name string) {
	Label(name)
	jump(symbol(name))
}

func next() {
	ADDQ(U8(opBytes), op)
	dispatch()
}

func dispatch() {
	CMPL(opPC, limit)
	JGE(LabelRef("leave"))
	jump(opKernel)
	exit("leave")
	if usesMode {
		exit("changeMode")
	}
}

// row finds an operand. Adding a static row's negative offset carries.
func row(field Mem, in GPPhysical) Mem {
	MOVLQSX(field, in)
	LEAQ(Mem{Base: frame, Index: in, Scale: 1}, R13)
	ADDQ(static, in)
	CMOVQCC(R13, in)
	return at(in, 0)
}

// operand finds a, b or c.
func operand(i int) Mem { return row([]Mem{opA, opB, opC}[i], []GPPhysical{RAX, RBX, RCX}[i]) }

// sources finds the first n of a, b and c.
func sources(n int) (rows [3]Mem) {
	for i := range n {
		rows[i] = operand(i)
	}
	return rows
}

var tables = map[string]Mem{}

// table returns constant words, the i-th of which is given by a function.
func table(name string, words int, word func(i int) uint32) Mem {
	if _, known := tables[name]; !known {
		tables[name] = GLOBL(name, RODATA|NOPTR)
		for i := 0; i < words; i += 2 {
			DATA(4*i, U64(uint64(word(i+1))<<32|uint64(word(i))))
		}
	}
	return tables[name]
}

// splat returns a vector that has a value in each 64 bits.
func splat(value uint64) Mem {
	return table(fmt.Sprintf("all%016x", value), 8, func(i int) uint32 { return uint32(value >> (i % 2 * 32)) })
}

func splat32(value uint32) Mem { return splat(uint64(value)<<32 | uint64(value)) }

// address is a kernel's, as data.
type address struct {
	U64
	name string
}

func (a address) Asm() string { return "$" + symbol(a.name).Asm() }

func main() {
	flag.Parse()
	control()
	endings()
	integers()
	integerComparisons()
	square()
	usesMode = true
	floats()
	conversions()
	quotients()
	floatComparisons()
	interpolation()
	usesMode = false
	memory()
	series()

	list := "// Code generated by \"go generate\"; DO NOT EDIT.\n\npackage vector\n\n" +
		"// kernel is a piece of assembly. Unless it says otherwise, it sets d to a function of a, b and c in each lane.\n" +
		"type kernel uint8\n\nconst (\n"
	traits := "var traits = [256]struct {\nleavesResult bool // in the vector registers\nchained kernel\n}{\n"
	tableOfKernels := GLOBL("kernels", RODATA|NOPTR)
	for i, k := range kernels {
		DATA(8*i, address{name: k.name})
		list += k.name + map[bool]string{true: " kernel = iota"}[i == 0] + strings.TrimSuffix(" // "+k.doc, " // ") + "\n"
		if k.leavesResult || k.chained != "" {
			traits += fmt.Sprintf("%s: {%t, %s},\n", k.name, k.leavesResult, cmp.Or(k.chained, "leave"))
		}
	}
	TEXT("addressOf", NOSPLIT, "func(k uint8) uintptr")
	Load(Param("k"), RBX)
	LEAQ(tableOfKernels, RAX)
	MOVQ(Mem{Base: RAX, Index: RBX, Scale: 8}, RAX)
	Store(RAX, ReturnIndex(0))
	RET()
	Generate()
	source, err := format.Source([]byte(list + ")\n\n" + traits + "}\n"))
	if err == nil {
		err = os.WriteFile(*listPath, source, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
