package debug

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

const maxCondition = 500 // characters

// thread is what a condition is asked about.
type thread struct {
	*sim.Exec
	lane    int
	watched uint64
}

// number is an integer, kept exact, or a floating-point value.
type number struct {
	integer int64
	real    float64
	float   launch.Type // the type that a real came from, or U8 for an integer
}

func whole[T int | int64 | uint32 | uint64](n T) number {
	return number{integer: int64(n), real: float64(n)}
}

func truth(b bool) number {
	if b {
		return whole(1)
	}
	return whole(0)
}

func numberOf(t launch.Type, bits uint64) number {
	if t.IsFloat() {
		return number{real: t.Float(bits), float: t}
	} else if t.IsSigned() {
		return whole(integer.SignExtend(bits, 8*t.Size()))
	}
	return whole(bits)
}

func (n number) isTrue() bool { return n.real != 0 }

// condition is a compiled expression in the manner of C. Nil stands for none.
type condition func(thread) number

// vocabulary is what a condition may mention besides the thread's position.
type vocabulary struct {
	function *ir.Function // its registers
	types    []valueType
	watched  *launch.Type // "value"
}

type conditionParser struct {
	vocabulary
	tokens []string
}

// operators lists the binary ones by rising precedence. Unlike in C, "x & 1 == 0" means what it seems to.
var operators = [][]string{{"||"}, {"&&"}, {"==", "!=", "<", "<=", ">", ">="}, {"|"}, {"^"}, {"&"}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"}}

func parseCondition(text string, known vocabulary) (condition, error) {
	if len(text) > maxCondition {
		return nil, fmt.Errorf("a condition may have at most %d characters", maxCondition)
	}
	token := regexp.MustCompile(`%?[A-Za-z_$][\w$.]*|[\d.]+[eE][-+]\w+|[\d.][\w.]*|[=!<>]=|&&|\|\||<<|>>|\S`)
	p := &conditionParser{known, token.FindAllString(text, -1)}
	if len(p.tokens) == 0 {
		return nil, nil
	}
	c, err := p.binary(0)
	switch {
	case err != nil || len(p.tokens) == 0:
		return c, err
	case p.tokens[0] == "=":
		return nil, errors.New(`write "==" to compare`)
	}
	return nil, fmt.Errorf("expected an operator before %q", p.tokens[0])
}

func (p *conditionParser) take(choices ...string) string {
	if len(p.tokens) == 0 || len(choices) > 0 && !slices.Contains(choices, p.tokens[0]) {
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *conditionParser) binary(level int) (condition, error) {
	if level == len(operators) {
		return p.operand()
	}
	result, err := p.binary(level + 1)
	for err == nil {
		operator := p.take(operators[level]...)
		if operator == "" {
			break
		}
		var right condition
		right, err = p.binary(level + 1)
		left := result
		result = func(t thread) number { return apply(operator, left(t), right(t)) }
	}
	return result, err
}

func (p *conditionParser) operand() (condition, error) {
	switch token := p.take(); token {
	case "":
		return nil, errors.New("the condition ends too early")
	case "(":
		inner, err := p.binary(0)
		if err == nil && p.take(")") == "" {
			err = errors.New(`a ")" is missing`)
		}
		return inner, err
	case "!":
		inner, err := p.operand()
		return func(t thread) number { return truth(!inner(t).isTrue()) }, err
	case "-":
		inner, err := p.operand()
		return func(t thread) number { return apply("-", whole(0), inner(t)) }, err
	default:
		if c := p.name(token); c != nil {
			return c, nil
		} else if n, ok := literal(token); ok {
			return func(thread) number { return n }, nil
		} else if p.function != nil {
			return nil, fmt.Errorf("%q is not a number, a register of this function or a name such as %%tid.x, lane, warp or block", token)
		}
		return nil, fmt.Errorf("%q is not a number or a name such as value, %%tid.x, lane, warp or block", token)
	}
}

func literal(token string) (number, bool) {
	if n, err := strconv.ParseUint(strings.TrimRight(token, "uUlL"), 0, 64); err == nil {
		return whole(n), true
	}
	for _, t := range []launch.Type{launch.F64, launch.F32} {
		if bits, err := t.ParseNumber(token); err == nil {
			return numberOf(t, bits), true
		}
	}
	return number{}, false
}

func (p *conditionParser) name(token string) condition {
	for reg, typ := range p.types {
		if p.function.RegisterName(int32(reg)) == token {
			return func(t thread) number { return numberOf(typ.Type, t.Frame.Register(int32(reg), 0, t.lane)) }
		}
	}
	if token == "value" && p.watched != nil {
		return func(t thread) number { return numberOf(*p.watched, t.watched) }
	}
	return position(token)
}

// position knows a thread's place under the names of PTX and of CUDA.
func position(token string) condition {
	name, selector, _ := strings.Cut(strings.TrimPrefix(token, "%"), ".")
	if axis := slices.Index([]string{"x", "y", "z"}, selector); axis >= 0 {
		switch name {
		case "tid", "threadIdx":
			return func(t thread) number { return whole(t.Device.ThreadID(t.Warp, t.lane)[axis]) }
		case "ctaid", "blockIdx":
			return func(t thread) number { return whole(t.Block.ID[axis]) }
		case "ntid", "blockDim":
			return func(t thread) number { return whole(t.Launch.Block[axis]) }
		case "nctaid", "gridDim":
			return func(t thread) number { return whole(t.Launch.Grid[axis]) }
		}
	}
	switch strings.TrimPrefix(token, "%") {
	case "lane", "laneid":
		return func(t thread) number { return whole(t.lane) }
	case "warp", "warpid":
		return func(t thread) number { return whole(t.Warp.Index) }
	case "thread":
		return func(t thread) number { return whole(t.Warp.Index*sim.WarpSize + t.lane) }
	case "block":
		return func(t thread) number { return whole(t.Block.Index) }
	}
	return nil
}

func apply(operator string, a, b number) number {
	switch {
	case operator == "||":
		return truth(a.isTrue() || b.isTrue())
	case operator == "&&":
		return truth(a.isTrue() && b.isTrue())
	case a.float.IsFloat() || b.float.IsFloat():
		return applyReal(operator, a, b)
	}
	x, y := a.integer, b.integer
	switch operator {
	case "+":
		return whole(x + y)
	case "-":
		return whole(x - y)
	case "*":
		return whole(x * y)
	case "/":
		return whole(x / cmp.Or(y, math.MaxInt64))
	case "%":
		return whole(x % cmp.Or(y, 1))
	case "&":
		return whole(x & y)
	case "|":
		return whole(x | y)
	case "^":
		return whole(x ^ y)
	case "<<":
		return whole(x << uint64(y))
	case ">>":
		return whole(x >> uint64(y))
	}
	return compare(operator, x, y)
}

// applyReal works in the narrower of the two types, so that an f32 shown as 0.1 equals 0.1.
func applyReal(operator string, a, b number) number {
	t := a.float
	if !t.IsFloat() || b.float.IsFloat() && b.float.Size() < t.Size() {
		t = b.float
	}
	round := func(x float64) number { return numberOf(t, t.FromFloat(x)) }
	x, y := round(a.real).real, round(b.real).real
	switch operator {
	case "+":
		return round(x + y)
	case "-":
		return round(x - y)
	case "*":
		return round(x * y)
	case "/":
		return round(x / y)
	case "%":
		return round(math.Mod(x, y))
	}
	if math.IsNaN(x) && math.IsNaN(y) && (operator == "==" || operator == "!=") {
		return truth(operator == "==") // so that "%f1 == nan" can be asked
	}
	return compare(operator, x, y)
}

func compare[T int64 | float64](operator string, x, y T) number {
	switch operator {
	case "==":
		return truth(x == y)
	case "!=":
		return truth(x != y)
	case "<":
		return truth(x < y)
	case "<=":
		return truth(x <= y)
	case ">":
		return truth(x > y)
	}
	return truth(operator == ">=" && x >= y)
}
