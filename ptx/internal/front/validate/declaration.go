package validate

import (
	"slices"

	"github.com/warpglass/warpglass/internal/words"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
)

const constantBytes, staticSharedBytes = 64 << 10, 48 << 10

var declarable = []syntax.Type{
	syntax.NoType, // reported by the parser
	syntax.Pred, syntax.B8, syntax.B16, syntax.B32, syntax.B64, syntax.B128, syntax.U8, syntax.U16, syntax.U32, syntax.U64,
	syntax.S8, syntax.S16, syntax.S32, syntax.S64, syntax.F16, syntax.F16x2, syntax.F32, syntax.F64,
	syntax.TexRef, syntax.SamplerRef, syntax.SurfRef,
}

func (c *checker) signature(f *syntax.Function) {
	for _, v := range slices.Concat(f.Returns, f.Params) {
		switch {
		case f.Entry && v.Space != syntax.Param:
			c.list.Errorf(v.Span, "a kernel's parameter is declared with .param, not .%s", v.Space)
		case v.Space != syntax.Param && v.Space != syntax.RegSpace:
			c.list.Errorf(v.Span, "a parameter is declared with .param or .reg, not .%s", v.Space)
		case f.Entry && slices.Contains(v.Dims, 0):
			c.list.Errorf(v.Span, "a kernel's array parameter needs a size")
		case v.IsRange:
			c.list.Errorf(v.Span, "parameters are declared one by one, not as a range")
		case v.Space == syntax.Param && len(f.Returns) > 1 && isAmong(v, f.Returns[1:]):
			c.list.Errorf(v.Span, "a function has one .param result; return several in an array, or as .reg results")
		default:
			c.variable(v)
		}
	}
	if f.Entry {
		c.parameterBytes(f)
	}
	present := map[string]bool{}
	for _, d := range f.Directives {
		present[d.Name] = true
	}
	for _, d := range f.Directives {
		c.functionDirective(f, d, present)
	}
	if f.Linkage == "extern" && f.HasBody {
		c.list.Errorf(f.NameSpan, "'%s' is .extern, so it cannot have a body here", syntax.Shorten(f.Name))
	}
	if d := f.Definition; d != nil && d.Name == f.Name && !d.Damaged && !f.Damaged && (!sameParameters(f.Params, d.Params) || !sameParameters(f.Returns, d.Returns)) {
		c.list.Errorf(d.NameSpan, "the parameters of '%s' differ from its declaration on line %d", syntax.Shorten(f.Name), c.module.Source.Line(f.Span.Start))
	}
}

func (c *checker) parameterBytes(kernel *syntax.Function) {
	limit, remedy := int64(4352), ", or 32764 from .version 8.1 and sm_70 on"
	if c.version == 0 || c.version >= 81 && c.arch.SM >= 70 {
		limit, remedy = 32764, ""
	}
	var bytes int64
	for _, v := range kernel.Params {
		bytes += min(v.Size(), limit+1)
		if bytes > limit {
			c.unknownf(v.Span, "a kernel's parameters can take %d bytes%s; pass a pointer instead", limit, remedy)
			return
		}
	}
}

func sameParameters(a, b []*syntax.Variable) bool {
	return slices.EqualFunc(a, b, func(a, b *syntax.Variable) bool {
		return a.Type == syntax.NoType || b.Type == syntax.NoType || a.Size() == b.Size() && a.Space == b.Space
	})
}

func (c *checker) moduleVariable(v *syntax.Variable) {
	if v.Space == syntax.Param || (v.Space == syntax.RegSpace || v.Space == syntax.Local) && c.version >= 30 {
		c.list.Errorf(v.Span, "a .%s variable must be declared inside a function", v.Space)
		return
	}
	c.variable(v)
}

func (c *checker) localVariable(v *syntax.Variable) {
	if v.Linkage != "" && (v.Space == syntax.RegSpace || v.Space == syntax.Local || v.Space == syntax.Param) {
		c.list.Errorf(v.Span, "a .%s variable cannot be .%s", v.Space, v.Linkage)
		return
	}
	if v.Linkage != "" && c.version >= 30 {
		c.list.Errorf(v.Span, "a variable that is .%s is declared outside any function; move this above '%s'", v.Linkage, syntax.Shorten(c.function.Name))
		return
	}
	c.variable(v)
}

func (c *checker) variable(v *syntax.Variable) {
	isRegister := v.Space == syntax.RegSpace
	switch {
	case !slices.Contains(declarable, v.Type):
		c.unknownf(v.Span, "only instructions take the type .%s; declare '%s' as .b%d", v.Type, syntax.Shorten(v.Name), max(v.Type.Bits(), 8))
	case v.Type == syntax.Pred && (!isRegister || v.Vector > 0):
		c.list.Errorf(v.Span, "a predicate must be a single register: '.reg .pred'")
	case v.Vector*v.Type.Bits() > 128 || v.Vector > 4:
		c.unknownf(v.Span, "a vector variable holds at most four elements and 128 bits")
	case v.Align&(v.Align-1) != 0 || v.PointerAlign&(v.PointerAlign-1) != 0:
		c.list.Errorf(v.Span, "an alignment must be a power of two")
	case isRegister && v.Dims != nil:
		c.list.Errorf(v.Span, "registers cannot form an array; write %s<%d> for numbered ones", syntax.Shorten(v.Name), v.Dims[0])
		c.reported[v.Name+"<>"] = true
	case v.Space == syntax.Param && v.Vector > 0 && v.Dims == nil && c.version >= 30:
		c.list.Errorf(v.Span, "a .param variable cannot be a vector; declare an aligned array of .b8")
	case len(v.Dims) > 1 && slices.Contains(v.Dims[1:], 0):
		c.list.Errorf(v.Span, "only the first size of an array can be left open")
	case v.Linkage == "common" && v.Space != syntax.Global:
		c.list.Errorf(v.Span, "only a .global variable can be .common")
	case v.Dims != nil && v.Dims[0] == 0 && v.Init == nil && v.Linkage != "extern" && v.Space != syntax.Param:
		c.list.Errorf(v.Span, "the array '%s' needs a size, an initialiser or .extern", syntax.Shorten(v.Name))
	case v.Space == syntax.Const && v.Size() > constantBytes, v.Space == syntax.Shared && v.Size() > staticSharedBytes && c.arch.Suffix != "a":
		c.list.Addf(diagnostic.Warning, v.NameSpan, "'%s' has %d bytes, but ptxas allows 64 KB of constant and 48 KB of static shared memory", syntax.Shorten(v.Name), v.Size())
	case v.Type == syntax.B128:
		c.require(v.Span, "the type .b128", 83, 70)
	}
	switch {
	case v.Init == nil:
	case v.Space != syntax.Global && v.Space != syntax.Const:
		c.list.Errorf(v.Init.Span, "only .global and .const variables can have an initialiser, and '%s' is .%s", syntax.Shorten(v.Name), v.Space)
	case v.Linkage == "extern":
		c.list.Errorf(v.Init.Span, "an .extern variable cannot have an initialiser")
	case v.Type == syntax.F16 || v.Type == syntax.F16x2:
		c.list.Errorf(v.Init.Span, "an .%s variable cannot have an initialiser; declare it as .b%d and give the bits", v.Type, v.Type.Bits())
	case v.Type.Class() != syntax.Opaque && v.Type != syntax.NoType:
		lengths := v.Dims
		if v.Vector > 0 {
			lengths = append(slices.Clip(lengths), int64(v.Vector))
		}
		if p := c.initialiser(v, v.Init, lengths); p != nil && v.Span.Contains(p.span.End) {
			c.list.Errorf(p.span, "%s", p.message)
		}
	}
}

func (c *checker) initialiser(v *syntax.Variable, init *syntax.Operand, lengths []int64) *problem {
	isList := init.Kind == syntax.Vector
	switch {
	case len(lengths) == 0 && isList:
		return problemf(init.Span, "a single value stands here, not a list")
	case len(lengths) == 0:
		return c.initialValue(v, init)
	case !isList:
		return problemf(init.Span, "the values of an array or a vector go in braces")
	case lengths[0] > 0 && int64(len(init.Items)) > lengths[0]:
		return problemf(init.Items[lengths[0]].Span, "'%s' has room for %s here, but is given %d",
			syntax.Shorten(v.Name), words.Count(int(lengths[0]), "value"), len(init.Items))
	}
	for i := range init.Items {
		if p := c.initialiser(v, &init.Items[i], lengths[1:]); p != nil {
			return p
		}
	}
	return nil
}

func (c *checker) initialValue(v *syntax.Variable, value *syntax.Operand) *problem {
	isAddress := value.Kind == syntax.Symbol || value.Kind == syntax.FuncRef || value.Kind == syntax.Call && value.Name == "generic"
	if isAddress && v.Type != syntax.U32 && v.Type != syntax.U64 {
		return problemf(value.Span, "%s is an address, which only a .u64 or .u32 variable can start with", c.quote(value.Span))
	}
	switch class := v.Type.Class(); value.Kind {
	case syntax.Int:
		if class == syntax.Float {
			return problemf(value.Span, "a .%s variable takes a floating-point number, such as %d.0", v.Type, int64(value.Value))
		}
	case syntax.Float32, syntax.Float64:
		if class == syntax.Signed || class == syntax.Unsigned {
			return problemf(value.Span, "a .%s variable takes an integer, and %s is a floating-point number", v.Type, c.quote(value.Span))
		}
	case syntax.Reg, syntax.Special, syntax.Sink:
		return problemf(value.Span, "an initial value must be a constant or an address")
	case syntax.FuncRef:
		return c.tooEarly(value)
	case syntax.Symbol:
		if space := value.Var.Space; space != syntax.Global && space != syntax.Const && !value.Var.Inferred {
			return problemf(value.Span, "a .%s variable has no address until the kernel runs", space)
		}
	case syntax.Call:
		if value.Name != "generic" && value.Name[0] != '0' {
			return problemf(value.Span, "an initialiser can apply generic() or a mask such as 0xff00(), but not '%s'", syntax.Shorten(value.Name))
		}
		c.allDeclared(value, false)
	default:
		c.allDeclared(value, false)
	}
	return nil
}
