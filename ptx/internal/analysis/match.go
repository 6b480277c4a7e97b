package analysis

// Patterns are matched on values rather than on neighbouring lines, because compilers interleave unrelated
// work and pass constants through registers. A term looks through copies, so a pattern need not mention them.

import "github.com/warpglass/warpglass/ptx/internal/front/syntax"

// term is an operand followed to where it was made. The zero term matches nothing.
type term struct {
	f       *Function
	value   int32           // none for an operand that is not a register
	operand *syntax.Operand // the constant, special register or symbol that it stands for, if any
}

func (f *Function) term(v int32) term {
	if v == none {
		return term{}
	}
	t := term{f: f, value: f.origin[v]}
	if in := t.instruction(); in != nil && in.Op == "mov" && len(in.Operands) == 2 && isPlainRegister(&in.Operands[0]) {
		if source := &in.Operands[1]; source.Kind != syntax.Reg && source.Kind != syntax.Vector {
			t.operand = source
		}
	}
	return t
}

// instruction returns the instruction whose first result the term is, or nil.
func (t term) instruction() *syntax.Instruction {
	if t.f == nil || t.value == none || t.f.values[t.value].kind != headValue {
		return nil
	}
	return &t.f.code[t.f.values[t.value].instr]
}

func (t term) index() int32 { return t.f.values[t.value].instr }

// is reports whether the term is made by an opcode with all these modifiers.
func (t term) is(op string, modifiers ...string) bool {
	in := t.instruction()
	if in == nil || in.Op != op {
		return false
	}
	for _, modifier := range modifiers {
		if !in.Has(modifier) {
			return false
		}
	}
	return true
}

func (t term) kind() syntax.Type {
	if in := t.instruction(); in != nil {
		return in.Type()
	}
	return syntax.NoType
}

// arg returns operand k of the instruction that makes the term.
func (t term) arg(k int) term {
	in := t.instruction()
	if in == nil || k >= len(in.Operands) {
		return term{}
	}
	switch o := &in.Operands[k]; {
	case isPlainRegister(o):
		return t.f.term(t.f.read(t.value, o))
	case o.Kind == syntax.Reg:
		return term{}
	default:
		return term{f: t.f, value: none, operand: o}
	}
}

// either returns the two operands of a commutative instruction in both orders.
func (t term) either() [2][2]term {
	a, b := t.arg(1), t.arg(2)
	return [2][2]term{{a, b}, {b, a}}
}

func (t term) constant() (uint64, bool) {
	if o := t.operand; o != nil && (o.Kind == syntax.Int || o.Kind == syntax.Float32 || o.Kind == syntax.Float64) {
		return o.Value, true
	}
	if t.special() == "WARP_SZ" {
		return warpSize, true
	}
	return 0, false
}

func (t term) equals(n uint64) bool {
	value, constant := t.constant()
	return constant && value == n
}

// special returns the name of the special register that the term is, such as "%tid.x", or "".
func (t term) special() string {
	o := t.uncast().operand
	if in := t.instruction(); o == nil && t.is("cvt") && len(in.Operands) == 2 {
		o = &in.Operands[1]
	}
	if o == nil || o.Kind != syntax.Special {
		return ""
	}
	if o.Selector == "" {
		return o.Name
	}
	return o.Name + "." + o.Selector
}

// uncast looks through conversions between integer types.
func (t term) uncast() term {
	for range 4 {
		if in := t.instruction(); in == nil || !isIntegerCast(in) {
			break
		}
		t = t.arg(1)
	}
	return t
}

func (t term) same(other term) bool {
	return t.f != nil && other.f != nil && t.value != none && t.value == other.value
}

func isInteger(t syntax.Type) bool {
	return t >= syntax.B8 && t <= syntax.B64 || t >= syntax.U8 && t <= syntax.U64 || t >= syntax.S8 && t <= syntax.S64
}

func isIntegerCast(in *syntax.Instruction) bool {
	return in.Op == "cvt" && len(in.Modifiers) == 2 && len(in.Types) == 2 && len(in.Operands) == 2 && isInteger(in.Types[0]) && isInteger(in.Types[1])
}

func signExtend(value uint64, width int) int64 { return int64(value<<(64-width)) >> (64 - width) }

func truncate(value uint64, width int) uint64 { return value << (64 - width) >> (64 - width) }
