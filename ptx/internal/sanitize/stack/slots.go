package stack

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// What a value points to, if not to the variable at that offset.
const (
	unseen  = -1
	nothing = -2
	several = -3
)

// Slots are the variables of one function's depot.
type Slots struct {
	fn       *ir.Function
	ssa      *ir.SSA
	starts   []int64 // in order
	pointees []int64 // by value
	tooLarge bool    // to have an SSA form
}

// SlotsOf finds a function's variables, and the values that only ever point into one of them.
func SlotsOf(fn *ir.Function) *Slots {
	s := &Slots{fn: fn}
	for i := range fn.Code {
		if start, ok := slotStart(&fn.Code[i]); ok {
			s.starts = append(s.starts, start)
		}
	}
	if s.starts == nil || fn.SSA() == nil {
		return &Slots{tooLarge: s.starts != nil}
	}
	slices.Sort(s.starts)
	s.ssa, s.starts = fn.SSA(), slices.Compact(s.starts)
	s.pointees = slices.Repeat([]int64{unseen}, len(s.ssa.Values))
	var pending []int32
	for v := range slices.Backward(s.ssa.Values) {
		pending = append(pending, int32(v))
	}
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if joined := either(s.pointees[v], s.follow(v)); joined != s.pointees[v] {
			s.pointees[v], pending = joined, append(pending, s.ssa.Users[v]...)
		}
	}
	return s
}

// Of returns where the variable that an operand of an instruction points into starts in the depot, and
// where the next one does, or -1 if it is the last.
func (s *Slots) Of(pc int32, o *syntax.Operand) (start, end int64, known bool) {
	if s.ssa == nil || s.ssa.Head[pc] == ir.None {
		return 0, 0, false
	}
	i, known := slices.BinarySearch(s.starts, s.pointee(s.ssa.Head[pc], o))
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
func slotStart(in *ir.Instruction) (int64, bool) {
	if in.Op != op.Add || len(in.Operands) != 3 || in.Type().Class() != syntax.Unsigned {
		return 0, false
	}
	base, offset := &in.Operands[1], &in.Operands[2]
	isStart := isFramePointer(base) && offset.Kind == syntax.Int
	return int64(offset.Value), isStart && int64(offset.Value) >= 0
}

func isFramePointer(o *syntax.Operand) bool {
	return o.UsesRegister() && (o.Name == "%SP" || o.Name == "%SPL")
}

func (s *Slots) pointee(head int32, o *syntax.Operand) int64 {
	if v := s.ssa.Read(head, o); v != ir.None {
		return s.pointees[v]
	}
	return nothing
}

// either returns what a value points to if it may be one or the other.
func either(a, b int64) int64 {
	switch {
	case a == unseen:
		return b
	case b == unseen || a == b:
		return a
	}
	return several
}

// follow returns what a value points to, by what is known of its arguments so far.
func (s *Slots) follow(v int32) int64 {
	value, result := &s.ssa.Values[v], int64(unseen)
	args := value.Args
	switch value.Kind {
	case ir.EntryValue:
		return nothing
	case ir.HeadValue:
		return s.result(v, &s.fn.Code[value.Instr])
	case ir.MergeValue:
		args = args[1:]
	}
	for _, arg := range args {
		result = either(result, s.pointees[arg])
	}
	return result
}

func (s *Slots) result(head int32, in *ir.Instruction) int64 {
	if start, ok := slotStart(in); ok {
		return start
	}
	result := int64(nothing)
	for i := 1; i < len(in.Operands) && !in.Flags.Has(isa.ReadsMemory); i++ {
		keepsPointer := in.Op.In(op.Add, op.Or, op.Mov, op.Cvta) || in.Op == op.Sub && i == 1 || in.Op == op.Mad && i == 3
		switch from := s.pointee(head, &in.Operands[i]); {
		case from == nothing:
		case from == unseen:
			return unseen
		case result == nothing && keepsPointer:
			result = from
		default:
			result = several
		}
	}
	return result
}
