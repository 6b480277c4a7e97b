package guess

import (
	"fmt"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
)

// Uses says in a few words what a kernel seems to do with each of its parameters, or nothing where that is unclear.
func Uses(m *ir.Module, kernel *syntax.Function) []string {
	f, types := gather(m, kernel, nil), signature(kernel)
	uses := make([]string, len(kernel.Params))
	for i, param := range kernel.Params {
		switch r := f.regions[param]; {
		case len(r.cells) == 0:
			uses[i] = "not used"
		case r.anyCell(tensorMap):
			uses[i] = "a tensor map"
		case !isScalar(param):
			uses[i] = "a struct"
		default:
			uses[i] = f.use(f.scalarCell(param, types[i]))
		}
	}
	return uses
}

func (f *facts) use(c *cell) string {
	switch {
	case c.is(texture) && c.sampling.surface:
		return "a surface"
	case c.is(texture):
		return "a texture"
	case c.is(pointer):
		return f.pointerUse(c.target)
	case c.typed && c.typ.IsFloat():
		return ""
	case c.is(limit) && c.axes != 0:
		return "bounds the " + string("xyz"[c.axes.first()]) + " index"
	case c.is(limit):
		return "bounds a loop"
	case c.is(divides):
		return "a divisor"
	case c.is(stride) && c.is(index):
		return "a stride"
	case c.is(shift):
		return "a shift"
	case c.is(steps):
		return "a loop's step"
	case c.is(start | index):
		return "an offset"
	case c.is(tested):
		return "picks a case"
	}
	return ""
}

func (f *facts) pointerUse(r *region) string {
	var verbs []string
	if r.read {
		verbs = append(verbs, "reads")
	}
	if r.written {
		verbs = append(verbs, "writes")
	}
	switch {
	case r.anyCell(tensorMap):
		return "points to a tensor map"
	case r.anyCell(pointer):
		return "points to pointers"
	case len(verbs) == 0:
		return "a pointer"
	}
	return fmt.Sprintf("%s %s", strings.Join(verbs, " and "), f.elementType(r))
}
