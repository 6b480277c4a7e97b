package stack

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// What a register points to, if not to the variable at that offset.
const (
	unseen  = -1
	nothing = -2
	several = -3
)

// maxPasses bounds the search; compiled code needs two or three.
const maxPasses = 8

// Slots are the variables of one function's depot.
type Slots struct {
	starts   []int64 // in order
	pointees []int64 // by register
	gaveUp   bool
}

// SlotsOf finds a function's variables, and the registers that only ever point into one of them.
func SlotsOf(fn *syntax.Function) *Slots {
	s := &Slots{pointees: slices.Repeat([]int64{unseen}, len(fn.Registers))}
	for i := range fn.Code {
		if start, ok := slotStart(&fn.Code[i]); ok {
			s.starts = append(s.starts, start)
		}
	}
	slices.Sort(s.starts)
	s.starts = slices.Compact(s.starts)
	for pass := 0; len(s.starts) > 0 && s.follow(fn); pass++ {
		if pass == maxPasses {
			s.starts, s.gaveUp = nil, true
		}
	}
	return s
}

// Of returns where the variable that an operand points into starts in the depot, and where the next
// one does, or -1 if it is the last.
func (s *Slots) Of(o *syntax.Operand) (start, end int64, known bool) {
	i, known := slices.BinarySearch(s.starts, s.pointee(o))
	if o.Kind == syntax.Address && isFramePointer(o) {
		i, _ = slices.BinarySearch(s.starts, int64(o.Value)+1)
		i, known = i-1, i > 0
	}
	switch {
	case !known:
		return 0, 0, false
	case i+1 == len(s.starts):
		return s.starts[i], -1, true
	}
	return s.starts[i], s.starts[i+1], true
}

// slotStart recognises "add.u64 %rd1, %SPL, 32". Arithmetic on pointers is written add.s64.
func slotStart(in *syntax.Instruction) (int64, bool) {
	if in.Op != "add" || len(in.Operands) != 3 || in.Type().Class() != syntax.Unsigned {
		return 0, false
	}
	base, offset := &in.Operands[1], &in.Operands[2]
	isStart := isFramePointer(base) && offset.Kind == syntax.Int
	return int64(offset.Value), isStart && int64(offset.Value) >= 0
}

func isFramePointer(o *syntax.Operand) bool {
	return o.UsesRegister() && (o.Name == "%SP" || o.Name == "%SPL")
}

func (s *Slots) pointee(o *syntax.Operand) int64 {
	if !o.UsesRegister() {
		return nothing
	}
	return s.pointees[o.Reg]
}

// follow takes what is known through every instruction once, and reports whether it learned more.
func (s *Slots) follow(fn *syntax.Function) (learned bool) {
	infos := map[*syntax.Mnemonic]isa.Info{}
	for i := range fn.Code {
		in := &fn.Code[i]
		if _, known := infos[in.Mnemonic]; !known {
			infos[in.Mnemonic] = isa.Describe(in.Mnemonic)
		}
		result := s.result(in, infos[in.Mnemonic])
		infos[in.Mnemonic].EachRegister(in, func(o *syntax.Operand, access isa.Access) {
			old := s.pointees[o.Reg]
			if access&isa.Write == 0 || result == unseen || old == result || old == several {
				return
			}
			if s.pointees[o.Reg], learned = several, true; old == unseen {
				s.pointees[o.Reg] = result
			}
		})
	}
	return learned
}

func (s *Slots) result(in *syntax.Instruction, info isa.Info) int64 {
	if start, ok := slotStart(in); ok {
		return start
	}
	result, keepsPointer := int64(nothing), in.Op == "add" || in.Op == "or" || in.Op == "mov" || in.Op == "cvta"
	if info.Flags.Has(isa.ReadsMemory) {
		return result
	}
	for i := 1; i < len(in.Operands); i++ {
		switch from := s.pointee(&in.Operands[i]); {
		case from == nothing:
		case from == unseen:
			return unseen
		case result == nothing && (keepsPointer || in.Op == "sub" && i == 1 || in.Op == "mad" && i == 3):
			result = from
		default:
			result = several
		}
	}
	return result
}
