package analysis

// Translation turns one instruction into a node over its operands. An instruction is written with a C operator
// only if that operator means the same; one with a special rounding, saturation or packing is written as a call
// named after it, and one that cannot be written at all leaves its register as a plain name.

import (
	"math"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
)

func narrow(bits uint64) uint64 { return uint64(math.Float32bits(float32(math.Float64frombits(bits)))) }

func (e *expressions) translate(v int32, in *syntax.Instruction) *node {
	flags := e.module.info(in).Flags
	address := addressOperand(in)
	if address != nil && in.Space() != syntax.Param && slices.Contains([]string{"ld", "ldu", "st", "atom", "red"}, in.Op) {
		if place := e.element(v, in.Type(), address); place != nil {
			e.places[v] = place
			e.noteIndex(place.args[1])
			e.nameComponents(v, in, place)
		}
	}
	e.shuffles = e.shuffles || in.Op == "shfl"
	e.describeIntrinsic(v, in)
	if flags.Has(isa.WritesMemory | isa.Calls | isa.Barrier | isa.Fence) {
		e.describeEffect(v, in)
		e.nameRuntimeResult(v, in)
		if in.Space() != syntax.Param {
			e.lastChange = v
		}
	}
	switch {
	case in.Op == "brx" && len(in.Operands) > 0:
		return e.operand(&in.Operands[0], syntax.U32)
	case flags.Has(isa.EndsBlock) && in.Guard != nil:
		return e.operand(in.Guard, syntax.Pred)
	case len(in.Operands) < 2 || !isPlainRegister(&in.Operands[0]) && (in.Op != "setp" || in.Operands[0].Kind != syntax.Pair):
		return nil
	case in.Op == "ld" && in.Space() == syntax.Param && address != nil:
		return e.parameter(v, address)
	case in.Op == "ld" || in.Op == "ldu":
		return e.places[v]
	case flags.Has(isa.ReadsCarry) || in.Op != "cvta" && !alu.Handles(op.Named(in.Op)) || e.values[v].reg != e.firstRegister(in):
		return nil
	}
	if d, found := e.matchDivision(v); found {
		e.divisions[v] = d
		if dividend := e.use(d.dividend); e.current(dividend) {
			return operation(d.operator, d.typ, dividend, constant(d.divisor, d.typ))
		}
	}
	args := make([]*node, len(in.Operands)-1)
	for k := range args {
		if args[k] = e.operand(&in.Operands[k+1], sourceType(in, k)); args[k] == nil {
			return nil
		}
	}
	if n := translateOperator(v, in, args); n != nil || isIntegerCast(in) || in.Op == "cvta" || in.Operands[0].Kind == syntax.Pair {
		return n
	}
	return exact(opCall, in, args)
}

func (e *expressions) firstRegister(in *syntax.Instruction) int32 {
	o := &in.Operands[0]
	if len(o.Items) > 0 {
		o = &o.Items[0]
	}
	if o.Kind != syntax.Reg {
		return e.carry() + 1
	}
	return o.Reg
}

// sourceType returns the type in which an instruction reads its source k.
func sourceType(in *syntax.Instruction, k int) syntax.Type {
	switch {
	case k == 2 && (in.Op == "selp" || in.Op == "setp" || in.Op == "set"):
		return syntax.Pred
	case k == 2 && in.Has("wide"):
		return widened(in.Type())
	case k > 0 && (in.Op == "shl" || in.Op == "shr" || in.Op == "bfe"):
		return syntax.U32
	case len(in.Types) > 1 && (in.Op != "slct" || k == 2):
		return in.Types[1]
	}
	return in.Type()
}

// widened returns the integer type of twice the width.
func widened(t syntax.Type) syntax.Type {
	if isInteger(t) && t.Bits() < 64 {
		return t + 1
	}
	return t
}

func exact(op string, in *syntax.Instruction, args []*node) *node {
	n := operation(op, in.Type(), args...)
	if n.in = in; op == opCall {
		n.name = callName(in)
	}
	if in.Op == "setp" || in.Op == "testp" {
		n.typ = syntax.Pred
	}
	return n
}

var callNames = map[string]string{
	"lg2": "log2", "ex2": "exp2", "popc": "__popc", "clz": "__clz", "brev": "__brev", "prmt": "__byte_perm",
	"mul.hi": "mulhi", "shf.l": "__funnelshift_l", "shf.r": "__funnelshift_r",
	"setp.nan": "isunordered", "setp.num": "isordered", "cvt.rni": "rint", "cvt.rzi": "trunc", "cvt.rmi": "floor", "cvt.rpi": "ceil",
}

// callName names an instruction by its opcode and the modifiers that change its result noticeably.
func callName(in *syntax.Instruction) string {
	parts := []string{in.Op}
	for _, modifier := range in.Modifiers {
		quiet := slices.Contains([]string{"rn", "ftz", "approx", "full", "wrap"}, modifier)
		if t := syntax.TypeNamed(modifier); !quiet && (t == syntax.NoType || t.Class() == syntax.Float && t != syntax.F32 && t != syntax.F64) {
			parts = append(parts, modifier)
		}
	}
	name := strings.Join(parts, ".")
	if known := callNames[name]; known != "" {
		return known
	}
	if name == "cvt.sat" {
		return "saturate"
	}
	return name
}

var operators = map[string]string{
	"add": "+", "sub": "-", "mul": "*", "div": "/", "rem": "%", "and": "&", "or": "|", "xor": "^", "shl": "<<", "shr": ">>",
}

var cTypes = map[syntax.Type]string{
	syntax.F16: "half", syntax.BF16: "bfloat16", syntax.F32: "float", syntax.F64: "double",
	syntax.S32: "int", syntax.U32: "unsigned", syntax.S64: "long", syntax.U64: "size_t", syntax.S16: "short",
}

func translateOperator(v int32, in *syntax.Instruction, args []*node) *node {
	typ := in.Type()
	switch {
	case in.Op == "mov" && len(args) == 1:
		return args[0]
	case in.Op == "cvta":
		n := operation(opWindow, typ, args[0].visible())
		n.value = v
		return n
	case isIntegerCast(in):
		return cast(args[0], typ, in.Types[1])
	case in.Op == "cvt" && len(args) == 1 && len(in.Types) == 2 && typ != in.Types[1] && cTypes[typ] != "" && in.OneOf("rni", "rmi", "rpi", "rz", "rm", "rp", "sat", "relu") == "":
		n := exact(opConvert, in, args)
		n.name = cTypes[typ]
		return n
	case in.Op == "selp" && len(args) == 3:
		return operation(opSelect, typ, args[2], args[0], args[1])
	case in.Op == "setp" && len(args) >= 2:
		return translateComparison(in, args)
	case typ == syntax.Pred:
		return translateLogic(in.Op, args)
	case in.OneOf("sat", "hi", "relu", "rz", "rm", "rp") != "":
		return nil
	case isInteger(typ):
		return translateInteger(in, args)
	case typ != syntax.F32 && typ != syntax.F64 && typ != syntax.F16 && typ != syntax.BF16:
		return nil
	case operators[in.Op] != "" && len(args) == 2:
		return exact(operators[in.Op], in, args)
	case (in.Op == "fma" || in.Op == "mad") && len(args) == 3:
		return exact(opFused, in, args)
	case in.Op == "neg":
		return exact(opNegate, in, args)
	}
	return nil
}

func translateLogic(op string, args []*node) *node {
	if op == "not" {
		return negate(args[0])
	}
	operator := map[string]string{"and": "&&", "or": "||", "xor": "^"}[op]
	if operator == "" || len(args) != 2 {
		return nil
	}
	if op == "xor" && args[1].op == opConstant {
		if args[1].bits&1 == 0 {
			return args[0]
		}
		return negate(args[0])
	}
	return operation(operator, syntax.Pred, args...)
}

// largestScale is the largest left shift that is shown as a multiplication; beyond it, shifts move bit fields.
const largestScale = 12

func translateInteger(in *syntax.Instruction, args []*node) *node {
	typ := in.Type()
	for k := range args {
		if args[k] = asBits(args[k], typ); in.Has("wide") && k < 2 {
			if args[k] = cast(args[k], widened(typ), typ); args[k] == nil {
				return nil
			}
		}
	}
	if in.Has("wide") {
		typ = widened(typ)
	}
	count, fixed := args[len(args)-1].integer()
	switch {
	case in.Op == "mad" && len(args) == 3:
		return add(typ, multiply(typ, args[0], args[1]), args[2])
	case in.Op == "neg":
		return operation(opNegate, typ, args[0])
	case in.Op == "not":
		return operation("~", typ, args[0])
	case len(args) != 2 || operators[in.Op] == "":
		return nil
	case in.Op == "add":
		return add(typ, args[0], args[1])
	case in.Op == "mul":
		return multiply(typ, args[0], args[1])
	case in.Op == "shl" && fixed && count >= 0 && count <= largestScale:
		return multiply(typ, args[0], constant(1<<count, typ))
	}
	return operation(operators[in.Op], typ, args...)
}

var comparisonOperators = map[string]string{
	"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "lo": "<", "ls": "<=", "hi": ">", "hs": ">=",
}

func translateComparison(in *syntax.Instruction, args []*node) *node {
	typ := in.Type()
	if len(in.Modifiers) == 0 || !isInteger(typ) && typ != syntax.F32 && typ != syntax.F64 {
		return nil
	}
	name := in.OneOf("eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs", "equ", "neu", "ltu", "leu", "gtu", "geu")
	base, unordered := strings.CutSuffix(name, "u")
	operator := comparisonOperators[base]
	if operator == "" || name == "equ" || name == "ne" && !isInteger(typ) { // C has no operator for these
		return nil
	}
	n := operation(operator, typ, args[:2]...)
	if flag := args[0]; isInteger(typ) && flag.op == opSelect && args[1].is(0) && flag.args[1].is(1) && flag.args[2].is(0) && (operator == "==" || operator == "!=") {
		if n = flag.args[0]; operator == "==" { // a predicate that travelled as an integer
			n = negate(n)
		}
	} else {
		n.flushes = in.Has("ftz")
	}
	if unordered {
		n.op = comparisons[operator]
		n = negate(n)
	}
	if len(args) == 3 {
		return translateLogic(in.OneOf("and", "or", "xor"), []*node{n, args[2]})
	}
	return n
}

// describeEffect keeps the operands of a store, atomic or call as they read at this point.
func (e *expressions) describeEffect(v int32, in *syntax.Instruction) {
	operands := in.CallSite().Args
	if address := slices.IndexFunc(in.Operands, func(o syntax.Operand) bool { return o.Kind == syntax.Address }); address >= 0 {
		if operands = in.Operands[address+1:]; len(operands) > 0 && operands[0].Kind == syntax.Vector {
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
			args[k] = &node{op: opSymbol, name: e.module.Source.Slice(operands[k].Span), size: 1}
		}
		if passed, stored := e.passed[operands[k].Var]; stored && in.Op == "call" {
			if args[k] = passed; passed == nil || !e.current(passed) {
				args[k] = &node{op: opSymbol, name: "…", size: 1}
			}
		}
	}
	e.arguments[v] = args
	if slot := addressVariable(in); in.Op == "st" && slot != nil && slot.Space == syntax.Param && len(args) > 0 {
		if e.passed[slot] = nil; slot.Size() == int64(in.Type().Bytes()) && in.Guard == nil {
			e.passed[slot] = args[0]
		}
	}
}
