package isa

import "github.com/warpglass/warpglass/ptx/internal/front/syntax"

// Flags are an instruction's properties.
type Flags uint32

// The properties.
const (
	Branches      Flags = 1 << iota // jumps to a label: bra, brx.idx
	Calls                           // call
	Returns                         // ret
	EndsThread                      // exit, trap
	ReadsMemory                     // in any state space, parameters and textures included
	WritesMemory                    // likewise
	Atomic                          // reads and writes as one step
	WarpWide                        // the lanes of a warp take part together
	Barrier                         // arrives at or waits on a barrier of the block or cluster
	Waits                           // may hold the thread until others, or an asynchronous operation, get somewhere
	Fence                           // orders memory accesses
	Async                           // finishes after the thread has moved on
	Approximate                     // the result's last bits depend on the GPU
	ReadsCarry                      // addc, subc, madc
	WritesCarry                     // .cc
	UniformResult                   // all the lanes that take part get the same result
	VaryingResult                   // lanes may get different results from equal operands
	SideEffect                      // matters even if no register that it writes is used
	Deprecated                      // gone from newer targets
	NoResult                        // writes no register
	Accumulates                     // also reads the registers that it writes
	twoResults                      // writes its first two operands
	leading                         // the modifier after its name must also come first
	anyOrder                        // the modifiers in its name need not come first

	// EndsBlock covers the instructions that, unless guarded, never reach the next one.
	EndsBlock = Branches | Returns | EndsThread
)

var flagsByName = map[string]Flags{
	"branch": Branches, "call": Calls, "return": Returns, "exit": EndsThread, "load": ReadsMemory,
	"store": WritesMemory, "atomic": Atomic | ReadsMemory | WritesMemory, "warp": WarpWide, "barrier": Barrier,
	"wait": Waits, "fence": Fence, "async": Async, "approx": Approximate, "carry": ReadsCarry,
	"uniform": UniformResult, "varying": VaryingResult, "effect": SideEffect, "deprecated": Deprecated,
	"void": NoResult, "accumulate": Accumulates, "leading": leading, "two": twoResults, "anyorder": anyOrder,
}

// Has reports whether any of the wanted flags is set.
func (f Flags) Has(wanted Flags) bool { return f&wanted != 0 }

// Has reports whether the entry has any of the wanted flags, whatever its modifiers.
func (e *Entry) Has(wanted Flags) bool { return e.flags.Has(wanted) }

// Category is an instruction's slice of the instruction mix, in words fit to show.
type Category string

// The categories.
const (
	Integer         Category = "integer"
	Logic           Category = "logic"
	Half            Category = "half precision"
	Single          Category = "single precision"
	Double          Category = "double precision"
	SpecialFunction Category = "special function"
	Comparison      Category = "comparison"
	Conversion      Category = "conversion"
	Move            Category = "move"
	Memory          Category = "memory"
	AtomicMemory    Category = "atomic"
	Texture         Category = "texture"
	Warp            Category = "warp"
	Synchronisation Category = "synchronisation"
	Control         Category = "control"
	Tensor          Category = "tensor core"
	Other           Category = "other"
)

var categoriesByName = map[string]Category{
	"integer": Integer, "logic": Logic, "float": Single, "special": SpecialFunction, "compare": Comparison,
	"convert": Conversion, "move": Move, "memory": Memory, "atomic": AtomicMemory, "texture": Texture,
	"warp": Warp, "sync": Synchronisation, "control": Control, "tensor": Tensor, "other": Other,
}

// Info is what the table says of one mnemonic.
type Info struct {
	Entry    *Entry // nil if the table lacks the instruction
	Flags    Flags
	Category Category
}

// Describe returns a mnemonic's properties. An unknown instruction is taken to have a side effect.
func Describe(m *syntax.Mnemonic) Info {
	e := Lookup(m)
	if e == nil {
		return Info{Flags: SideEffect | VaryingResult, Category: Other}
	}
	info := Info{e, e.flags, e.category}
	if m.OneOf("approx", "full") != "" {
		info.Flags |= Approximate
	}
	if m.Has("cc") {
		info.Flags |= WritesCarry
	}
	const effects = EndsBlock | Calls | WritesMemory | Barrier | Waits | Fence | Async | WritesCarry | NoResult
	if info.Flags.Has(effects) || m.OneOf("volatile", "acquire", "mmio") != "" {
		info.Flags |= SideEffect
	}
	if info.Category == Integer || info.Category == Single {
		info.Category = arithmeticCategory(m.Type())
	}
	return info
}

func arithmeticCategory(t syntax.Type) Category {
	switch {
	case t == syntax.F64:
		return Double
	case t == syntax.F32 || t == syntax.F32x2:
		return Single
	case t.Class() == syntax.Float:
		return Half
	}
	return Integer
}

// Access says what an instruction does with a register.
type Access uint8

// The accesses. Both are set for an accumulator, and for a write to one element of a vector register.
const (
	Read Access = 1 << iota
	Write
)

// Access returns what the instruction does with the registers in its operand i.
// The registers of an address are read, whatever happens to the memory.
func (info Info) Access(in *syntax.Instruction, i int) Access {
	if i > 1 || i == 1 && !info.Flags.Has(twoResults) || info.Flags.Has(NoResult) {
		return Read
	}
	switch kind := in.Operands[0].Kind; {
	case kind == syntax.Address, kind == syntax.Tuple, info.Flags.Has(Calls) && kind != syntax.List:
		return Read
	case info.Flags.Has(Accumulates):
		return Read | Write
	}
	return Write
}

// EachRegister calls visit for every register operand of the instruction, however nested, the guard first.
// Under a guard a write may not happen, which is the caller's to consider.
func (info Info) EachRegister(in *syntax.Instruction, visit func(*syntax.Operand, Access)) {
	if in.Guard != nil {
		eachRegister(in.Guard, Read, visit)
	}
	for i := range in.Operands {
		eachRegister(&in.Operands[i], info.Access(in, i), visit)
	}
}

func eachRegister(o *syntax.Operand, access Access, visit func(*syntax.Operand, Access)) {
	if o.UsesRegister() {
		if o.Selector != "" && o.Var != nil && o.Var.Vector > 0 {
			access |= Read
		}
		visit(o, access)
	}
	for i := range o.Items {
		eachRegister(&o.Items[i], access, visit)
	}
}
