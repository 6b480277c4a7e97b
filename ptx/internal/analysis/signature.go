package analysis

// A signature finds a routine where several of its marks lie close together in one block, and takes everything
// between them. A constant counts where it is used, not where it is loaded, since compilers hoist those loads.

import (
	"math/bits"
	"slices"
	"strings"
)

// mark is a constant operand, of one opcode or of any.
type mark struct {
	op    string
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
	least int    // how many different marks make a match
	tail  string // the opcodes that may follow the last mark
}

// largestGap is the most instructions that may stand between two marks of one match.
const largestGap = 8

// constantUse is a constant that an instruction works with.
type constantUse struct {
	instr int32
	value uint64
}

func (f *Function) constantUses() []constantUse {
	if f.constants == nil {
		f.constants = []constantUse{}
		f.eachTerm(func(t term) {
			for k := 1; k < len(t.instruction().Operands) && !t.is("mov"); k++ {
				if value, fixed := t.arg(k).constant(); fixed && value > 16 {
					f.constants = append(f.constants, constantUse{t.index(), truncate(value, max(t.kind().Bits(), 32))})
				}
			}
		})
	}
	return f.constants
}

func (s signature) find(f *Function) (found []idiom) {
	var first, last int32
	var seen uint
	finish := func() {
		if bits.OnesCount(seen) >= s.least {
			found = append(found, s.extend(f, first, last))
		}
		seen = 0
	}
	for _, use := range f.constantUses() {
		at := slices.IndexFunc(s.marks, func(m mark) bool { return m.value == use.value && (m.op == "" || m.op == f.code[use.instr].Op) })
		if at < 0 {
			continue
		}
		if use.instr-last > largestGap || f.graph.BlockOf[use.instr] != f.graph.BlockOf[last] {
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
func (s signature) extend(f *Function, first, last int32) idiom {
	block := &f.graph.Blocks[f.graph.BlockOf[first]]
	loadsConstant := func(i int32) bool {
		_, fixed := f.term(f.head[i]).constant()
		return fixed
	}
	for first > block.Start && loadsConstant(first-1) {
		first--
	}
	tail := strings.Fields(s.tail)
	for i := last + 1; i < block.End; i++ {
		at := slices.Index(tail, f.code[i].Op)
		follows := slices.ContainsFunc(f.values[f.head[i]].args, func(v int32) bool { return f.values[v].instr >= first && f.values[v].instr < i })
		if at >= 0 && follows {
			last, tail = i, slices.Delete(tail, at, at+1)
		} else if !loadsConstant(i) {
			break
		}
	}
	match := idiom{folds: true}
	for i := first; i <= last; i++ {
		match.instructions = append(match.instructions, i)
	}
	return match
}
