package validate

import (
	"strings"

	"github.com/warpglass/warpglass/internal/words"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// isOptiX recognises the functions that OptiX supplies when it links a module.
func isOptiX(name string) bool {
	return strings.HasPrefix(name, "_rt_") || strings.HasPrefix(name, "_optix_")
}

func (c *checker) call(in *syntax.Instruction) {
	site, declared := in.CallSite(), true
	for i := range in.Operands {
		if o := &in.Operands[i]; o != site.Target || o.Kind != syntax.Undeclared || !isOptiX(o.Name) {
			declared = c.allDeclared(o, false) && declared
		}
	}
	if !wellFormed(in) {
		c.list.Errorf(in.Span, "a call is written as: call (result), function, (arguments);")
		return
	}
	callee, p := c.callee(site)
	if p == nil && callee != nil && !callee.Damaged && declared {
		p = c.arguments(in, site.Returns, callee.Returns, "result")
		if p == nil {
			p = c.arguments(in, site.Args, callee.Params, "argument")
		}
	}
	if p != nil {
		c.list.Errorf(p.span, "%s", p.message)
	}
}

func wellFormed(in *syntax.Instruction) bool {
	rest := in.Operands
	take := func(list bool) bool {
		found := len(rest) > 0 && (rest[0].Kind == syntax.List) == list
		if found {
			rest = rest[1:]
		}
		return found
	}
	take(true)
	hasTarget := take(false)
	take(true)
	take(false)
	return hasTarget && len(rest) == 0
}

// callee returns the function whose parameters the call must match, or nil if none is known.
func (c *checker) callee(site syntax.CallSite) (*syntax.Function, *problem) {
	switch target, signature := site.Target, site.Signature; {
	case target.Kind == syntax.Undeclared, target.Kind == syntax.FuncRef && target.Func.Span.End == 0:
		return nil, nil
	case target.Kind == syntax.FuncRef && target.Func.Entry:
		return nil, problemf(target.Span, "%s is a kernel, which can be launched but not called", c.quote(target.Span))
	case target.Kind == syntax.FuncRef && signature != nil:
		return nil, problemf(signature.Span, "only a call through a register names a prototype or a list of targets")
	case target.Kind == syntax.FuncRef:
		return target.Func, c.tooEarly(target)
	case target.Kind != syntax.Reg:
		return nil, problemf(target.Span, "%s is %s, and only a function or a register can be called", c.quote(target.Span), describe(target))
	case signature == nil, signature.Kind == syntax.Reg, signature.Kind == syntax.LabelRef && signature.Label.Directive == nil:
		return nil, problemf(target.Span, "a call through a register ends in the label of a .callprototype or .calltargets")
	case signature.Kind == syntax.LabelRef && signature.Label.Directive != nil:
		if d := signature.Label.Directive; d.Name == "calltargets" && len(d.Args) > 0 {
			return d.Args[0].Func, nil
		}
		return signature.Label.Directive.Prototype, nil
	}
	return nil, nil
}

func (c *checker) tooEarly(function *syntax.Operand) *problem {
	if c.version != 0 && c.declaredAt[function.Name] > function.Span.Start {
		return problemf(function.Span, "%s is used before it is declared; put it, or its prototype, further up", c.quote(function.Span))
	}
	return nil
}

func (c *checker) arguments(in *syntax.Instruction, given []syntax.Operand, wanted []*syntax.Variable, noun string) *problem {
	// An array of open size at the end holds a variadic function's other arguments, and may be left out.
	if last := len(wanted) - 1; len(given) == last && wanted[last].Size() == 0 {
		wanted = wanted[:last]
	}
	if len(given) != len(wanted) {
		return problemf(in.Span, "%s has %s, but this call has %d", c.quote(in.CallSite().Target.Span), words.Count(len(wanted), noun), len(given))
	}
	for i := range given {
		switch o, size := &given[i], wanted[i].Size(); {
		case o.Kind == syntax.Int && wanted[i].Dims != nil && size > 0:
			return problemf(o.Span, "%s %d of the function is an array, so it is passed in a .param variable", noun, i+1)
		case o.Kind == syntax.Int || o.Kind == syntax.Float32 || o.Kind == syntax.Float64 || o.Kind == syntax.Sink && noun == "result":
		case o.Kind != syntax.Reg && (o.Kind != syntax.Symbol || o.Var.Space != syntax.Param):
			return problemf(o.Span, "%s is %s, but a call passes registers, constants and .param variables", c.quote(o.Span), describe(o))
		case o.Kind == syntax.Symbol && isAmong(o.Var, c.function.Params):
			return problemf(o.Span, "a parameter cannot be passed on as it is; load %s into a register first", c.quote(o.Span))
		case o.Selector != "" || size == 0 || o.Var.Type == syntax.NoType || o.Var.Inferred:
		case o.Var.Size() != size:
			return problemf(o.Span, "%s has %s, but %s %d of the function has %d", c.quote(o.Span), words.Count(int(o.Var.Size()), "byte"), noun, i+1, size)
		case (o.Var.Dims == nil) != (wanted[i].Dims == nil):
			return problemf(o.Span, "%s and %s %d of the function must both be arrays, or neither", c.quote(o.Span), noun, i+1)
		case o.Var.Dims != nil && o.Var.Alignment() != wanted[i].Alignment():
			return problemf(o.Span, "%s is aligned to %d, but %s %d of the function to %d", c.quote(o.Span), o.Var.Alignment(), noun, i+1, wanted[i].Alignment())
		case o.Var.Dims == nil && o.Var.Vector == wanted[i].Vector && !holds(o.Var.Type, wanted[i].Type):
			return problemf(o.Span, "%s is .%s, but %s %d of the function is .%s", c.quote(o.Span), o.Var.Type, noun, i+1, wanted[i].Type)
		}
	}
	return nil
}
