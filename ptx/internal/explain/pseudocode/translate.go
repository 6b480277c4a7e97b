package pseudocode

// Translation turns one instruction into a node over its operands. An instruction is written with a C operator
// only if that operator means the same; one with a special rounding, saturation or packing is written as a call
// named after it, and one that cannot be written at all leaves its register as a plain name.

import (
	"cmp"
	"math"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/analysis"
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
)

func narrow(bits uint64) uint64 { return uint64(math.Float32bits(float32(math.Float64frombits(bits)))) }

func (e *Expressions) translate(v int32, in *ir.Instruction) *node {
	address := analysis.AddressOperand(in)
	if address != nil && in.Space != syntax.Param && analysis.AccessesElement(in) {
		if place := e.element(v, in.Type(), address); place != nil {
			e.places[v] = place
			e.noteIndex(place.args[1])
			e.noteUnit(place)
			e.nameComponents(v, in, place)
		}
	}
	e.shuffles = e.shuffles || in.Op == op.Shfl
	e.describeIntrinsic(v, in)
	if in.Flags.Has(isa.WritesMemory | isa.Calls | isa.Barrier | isa.Fence) {
		e.describeEffect(v, in)
		e.nameRuntimeResult(v, in)
		if in.Space != syntax.Param {
			e.lastChange = v
		}
	}
	switch {
	case in.Op == op.Brx && len(in.Operands) > 0:
		return e.operand(&in.Operands[0], syntax.U32)
	case in.Flags.Has(isa.EndsBlock) && in.Guard != nil:
		return e.operand(in.Guard, syntax.Pred)
	case len(in.Operands) < 2 || !ir.IsPlainRegister(&in.Operands[0]) && (in.Op != op.Setp || in.Operands[0].Kind != syntax.Pair):
		return nil
	case in.Op == op.Ld && in.Space == syntax.Param && address != nil:
		return e.parameter(v, address)
	case in.Op == op.Ld || in.Op == op.Ldu:
		return e.places[v]
	case in.Flags.Has(isa.ReadsCarry) || in.Op != op.Cvta && !alu.Handles(in.Op) || e.Values[v].Reg != e.firstRegister(in):
		return nil
	}
	if d, found := e.Divisions()[v]; found {
		if dividend := e.use(d.Dividend); e.current(dividend) {
			return operation(operators[d.Op], d.Type, dividend, constant(d.Divisor, d.Type))
		}
	}
	args := make([]*node, len(in.Operands)-1)
	for k := range args {
		if args[k] = e.operand(&in.Operands[k+1], sourceType(in, k)); args[k] == nil {
			return nil
		}
	}
	if n := translateOperator(v, in, args); n != nil || analysis.IsIntegerCast(in) || in.Op == op.Cvta || in.Operands[0].Kind == syntax.Pair {
		return n
	}
	return performed(opCall, in, args)
}

func (e *Expressions) firstRegister(in *ir.Instruction) int32 {
	o := &in.Operands[0]
	if len(o.Items) > 0 {
		o = &o.Items[0]
	}
	if o.Kind != syntax.Reg {
		return e.Carry() + 1
	}
	return o.Reg
}

// sourceType returns the type in which an instruction reads its source k.
func sourceType(in *ir.Instruction, k int) syntax.Type {
	switch {
	case k == 2 && in.Op.In(op.Selp, op.Setp, op.Set):
		return syntax.Pred
	case k == 2 && in.Has(mod.Wide):
		return widened(in.Type())
	case k > 0 && in.Op.In(op.Shl, op.Shr, op.Bfe):
		return syntax.U32
	case len(in.Types) > 1 && (in.Op != op.Slct || k == 2):
		return in.Types[1]
	}
	return in.Type()
}

// widened returns the integer type of twice the width.
func widened(t syntax.Type) syntax.Type {
	if t.IsInteger() && t.Bits() < 64 {
		return t + 1
	}
	return t
}

// performed returns a node whose exact meaning is that of an instruction.
func performed(operator string, in *ir.Instruction, args []*node) *node {
	n := operation(operator, in.Type(), args...)
	n.in = in
	if operator == opCall {
		n.name = callName(in)
	}
	if in.Op.In(op.Setp, op.Testp) {
		n.typ = syntax.Pred
	}
	return n
}

var callNames = map[string]string{
	"lg2": "log2", "ex2": "exp2", "popc": "__popc", "clz": "__clz", "brev": "__brev", "prmt": "__byte_perm",
	"mul.hi": "mulhi", "shf.l": "__funnelshift_l", "shf.r": "__funnelshift_r",
	"setp.nan": "isunordered", "setp.num": "isordered", "cvt.rni": "rint", "cvt.rzi": "trunc", "cvt.rmi": "floor", "cvt.rpi": "ceil", "cvt.sat": "saturate",
}

// callName names an instruction by its opcode, and the modifiers and narrow types that change its result noticeably.
func callName(in *ir.Instruction) string {
	name := in.Root.String()
	for _, modifier := range in.Modifiers {
		if !slices.Contains([]mod.Modifier{mod.Rn, mod.Ftz, mod.Approx, mod.Full, mod.Wrap}, modifier) {
			name += "." + modifier.String()
		}
	}
	for _, t := range in.Types {
		if t.Class() == syntax.Float && t != syntax.F32 && t != syntax.F64 {
			name += "." + t.String()
		}
	}
	return cmp.Or(callNames[name], name)
}

var operators = map[op.Code]string{
	op.Add: "+", op.Sub: "-", op.Mul: "*", op.Div: "/", op.Rem: "%", op.And: "&", op.Or: "|", op.Xor: "^", op.Shl: "<<", op.Shr: ">>",
}

var cTypes = map[syntax.Type]string{
	syntax.F16: "half", syntax.BF16: "bfloat16", syntax.F32: "float", syntax.F64: "double",
	syntax.S32: "int", syntax.U32: "unsigned", syntax.S64: "long", syntax.U64: "size_t", syntax.S16: "short",
}

func translateOperator(v int32, in *ir.Instruction, args []*node) *node {
	typ := in.Type()
	switch {
	case in.Op == op.Mov && len(args) == 1:
		return args[0]
	case in.Op == op.Cvta:
		n := operation(opWindow, typ, args[0].visible())
		n.value = v
		return n
	case analysis.IsIntegerCast(in):
		return cast(args[0], typ, in.Types[1])
	case in.Op == op.Cvt && len(args) == 1 && len(in.Types) == 2 && typ != in.Types[1] && cTypes[typ] != "" && !in.Has(mod.Rni, mod.Rmi, mod.Rpi, mod.Rz, mod.Rm, mod.Rp, mod.Sat, mod.Relu):
		n := performed(opConvert, in, args)
		n.name = cTypes[typ]
		return n
	case in.Op == op.Selp && len(args) == 3:
		return operation(opSelect, typ, args[2], args[0], args[1])
	case in.Op == op.Setp && len(args) >= 2:
		return translateComparison(in, args)
	case typ == syntax.Pred:
		return translateLogic(in.Op, args)
	case in.Has(mod.Sat, mod.Hi, mod.Relu, mod.Rz, mod.Rm, mod.Rp):
		return nil
	case typ.IsInteger():
		return translateInteger(in, args)
	case typ != syntax.F32 && typ != syntax.F64 && typ != syntax.F16 && typ != syntax.BF16:
		return nil
	case operators[in.Op] != "" && len(args) == 2:
		return performed(operators[in.Op], in, args)
	case (in.Op == op.Fma || in.Op == op.Mad) && len(args) == 3:
		return performed(opFused, in, args)
	case in.Op == op.Neg:
		return performed(opNegate, in, args)
	}
	return nil
}

func translateLogic(code op.Code, args []*node) *node {
	if code == op.Not {
		return negate(args[0])
	}
	operator := map[op.Code]string{op.And: "&&", op.Or: "||", op.Xor: "^"}[code]
	if operator == "" || len(args) != 2 {
		return nil
	}
	if code == op.Xor && args[1].op == opConstant {
		if args[1].bits&1 == 0 {
			return args[0]
		}
		return negate(args[0])
	}
	return operation(operator, syntax.Pred, args...)
}

// largestScale is the largest left shift that is shown as a multiplication; beyond it, shifts move bit fields.
const largestScale = 12

func translateInteger(in *ir.Instruction, args []*node) *node {
	typ := in.Type()
	for k := range args {
		args[k] = asBits(args[k], typ)
		if in.Has(mod.Wide) && k < 2 {
			if args[k] = cast(args[k], widened(typ), typ); args[k] == nil {
				return nil
			}
		}
	}
	if in.Has(mod.Wide) {
		typ = widened(typ)
	}
	count, fixed := args[len(args)-1].integer()
	switch {
	case in.Op == op.Mad && len(args) == 3:
		return add(typ, multiply(typ, args[0], args[1]), args[2])
	case in.Op == op.Neg:
		return operation(opNegate, typ, args[0])
	case in.Op == op.Not:
		return operation("~", typ, args[0])
	case len(args) != 2 || operators[in.Op] == "":
		return nil
	case in.Op == op.Add:
		return add(typ, args[0], args[1])
	case in.Op == op.Mul:
		return multiply(typ, args[0], args[1])
	case in.Op == op.Shl && fixed && count >= 0 && count <= largestScale:
		return multiply(typ, args[0], constant(1<<count, typ))
	}
	return operation(operators[in.Op], typ, args...)
}

var combinations = map[mod.Modifier]op.Code{mod.And: op.And, mod.Or: op.Or, mod.Xor: op.Xor}

// unorderedRelations are the comparisons that also hold for NaN.
var unorderedRelations = map[mod.Modifier]string{mod.Neu: "!=", mod.Ltu: "<", mod.Leu: "<=", mod.Gtu: ">", mod.Geu: ">="}

func translateComparison(in *ir.Instruction, args []*node) *node {
	typ := in.Type()
	if !typ.IsInteger() && typ != syntax.F32 && typ != syntax.F64 {
		return nil
	}
	relation := in.OneOf(ir.Comparisons...)
	operator, unordered := cmp.Or(analysis.Relations[relation], unorderedRelations[relation]), unorderedRelations[relation] != ""
	if operator == "" || relation == mod.Ne && !typ.IsInteger() { // C has no operator for these
		return nil
	}
	n := operation(operator, typ, args[:2]...)
	if flag := args[0]; typ.IsInteger() && flag.op == opSelect && args[1].is(0) && flag.args[1].is(1) && flag.args[2].is(0) && (operator == "==" || operator == "!=") {
		n = flag.args[0] // a predicate that travelled as an integer
		if operator == "==" {
			n = negate(n)
		}
	} else {
		n.flushes = in.Has(mod.Ftz)
	}
	if unordered {
		n.op = analysis.Opposites[operator]
		n = negate(n)
	}
	if len(args) == 3 {
		return translateLogic(combinations[in.OneOf(mod.And, mod.Or, mod.Xor)], []*node{n, args[2]})
	}
	return n
}

// describeEffect keeps the operands of a store, atomic or call as they read at this point.
func (e *Expressions) describeEffect(v int32, in *ir.Instruction) {
	operands := in.CallSite().Args
	if address := slices.IndexFunc(in.Operands, func(o syntax.Operand) bool { return o.Kind == syntax.Address }); address >= 0 {
		operands = in.Operands[address+1:]
		if len(operands) > 0 && operands[0].Kind == syntax.Vector {
			operands = operands[0].Items
		}
	}
	args := make([]*node, len(operands))
	for k := range operands {
		typ := in.Type()
		if o := &operands[k]; typ == syntax.NoType && o.Var != nil {
			typ = o.Var.Type
		}
		if args[k] = e.operand(&operands[k], typ); args[k] == nil {
			args[k] = &node{op: opSymbol, name: e.Module.Source.Slice(operands[k].Span), size: 1}
		}
		if passed, stored := e.passed[operands[k].Var]; stored && in.Op == op.Call {
			args[k] = passed
			if passed == nil || !e.current(passed) {
				args[k] = &node{op: opSymbol, name: "…", size: 1}
			}
		}
	}
	e.arguments[v] = args
	if slot := analysis.AddressVariable(in); in.Root == op.St && slot != nil && slot.Space == syntax.Param && len(args) > 0 {
		e.passed[slot] = nil
		if slot.Size() == int64(in.Type().Bytes()) && in.Guard == nil {
			e.passed[slot] = args[0]
		}
	}
}
