package analysis

// A signature finds a routine where several of its marks lie close together in one block, and takes everything
// between them. A constant counts where it is used, not where it is loaded, since compilers hoist those loads.

import (
	"math/bits"
	"slices"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// mark is a constant operand, of one opcode or of any.
type mark struct {
	op    op.Code // op.Unknown for any
	value uint64
}

func constants(values ...uint64) []mark {
	marks := make([]mark, len(values))
	for k, value := range values {
		marks[k].value = value
	}
	return marks
}

type signature struct {
	marks []mark
	least int       // how many different marks make a match
	tail  []op.Code // the opcodes that may follow the last mark
}

// largestGap is the most instructions that may stand between two marks of one match.
const largestGap = 8

// constantUse is a constant that an instruction works with.
type constantUse struct {
	instr int32
	value uint64
}

func (f *Function) findConstantUses() (uses []constantUse) {
	f.eachTerm(func(t Term) {
		for k := 1; k < len(t.Instruction().Operands) && !t.Is(op.Mov); k++ {
			if value, fixed := t.Arg(k).Constant(); fixed && value > 16 {
				uses = append(uses, constantUse{t.index(), integer.Truncate(value, max(t.Type().Bits(), 32))})
			}
		}
	})
	return uses
}

func (s signature) find(f *Function) (found []Idiom) {
	var first, last int32
	var seen uint
	finish := func() {
		if bits.OnesCount(seen) >= s.least {
			found = append(found, s.extend(f, first, last))
		}
		seen = 0
	}
	for _, use := range f.constants() {
		at := slices.IndexFunc(s.marks, func(m mark) bool { return m.value == use.value && (m.op == op.Unknown || m.op == f.Code[use.instr].Op) })
		if at < 0 {
			continue
		}
		if use.instr-last > largestGap || f.Graph.BlockOf[use.instr] != f.Graph.BlockOf[last] {
			finish()
		}
		if seen == 0 {
			first = use.instr
		}
		seen, last = seen|1<<at, use.instr
	}
	finish()
	return found
}

// extend adds the constant loads before a match, and the instructions of its tail that use its values.
func (s signature) extend(f *Function, first, last int32) Idiom {
	block := &f.Graph.Blocks[f.Graph.BlockOf[first]]
	loadsConstant := func(i int32) bool {
		_, fixed := f.Term(f.Head[i]).Constant()
		return fixed
	}
	for first > block.Start && loadsConstant(first-1) {
		first--
	}
	tail := slices.Clone(s.tail)
	for i := last + 1; i < block.End; i++ {
		at := slices.Index(tail, f.Code[i].Op)
		follows := slices.ContainsFunc(f.Values[f.Head[i]].Args, func(v int32) bool { return f.Values[v].Instr >= first && f.Values[v].Instr < i })
		if at >= 0 && follows {
			last, tail = i, slices.Delete(tail, at, at+1)
		} else if !loadsConstant(i) {
			break
		}
	}
	var match Idiom
	for i := first; i <= last; i++ {
		match.Instructions = append(match.Instructions, i)
	}
	return match
}
