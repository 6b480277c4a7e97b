package analysis

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// Before OptiX 7, each rtDeclareVariable leaves a variable and a set of rti_internal_* variables that describe it.

// OptiXVariable is a variable that the runtime of OptiX 6 or earlier replaces with its own storage.
type OptiXVariable struct {
	Name string // as in the source
	// Described holds the variables that spell its "typename", "semantic" and "annotation". It is nil for an rtBuffer.
	Described map[string]*syntax.Variable
}

// mangledParts splits _ZN3foo3barE into foo and bar.
func mangledParts(symbol string) (parts []string) {
	rest, nested := strings.CutPrefix(symbol, "_ZN")
	for nested {
		digits := len(rest) - len(strings.TrimLeft(rest, "0123456789"))
		length, err := strconv.Atoi(rest[:digits])
		if err != nil || length > len(rest)-digits {
			break
		}
		parts, rest = append(parts, rest[digits:digits+length]), rest[digits+length:]
	}
	return parts
}

func (m *Module) findOptiXVariables() map[*syntax.Variable]OptiXVariable {
	described := map[string]map[string]*syntax.Variable{}
	for _, v := range m.Variables {
		parts := mangledParts(v.Name)
		if at := slices.IndexFunc(parts, func(part string) bool { return strings.HasPrefix(part, "rti_internal_") }); at >= 0 {
			name := strings.Join(slices.Concat(parts[:at], parts[at+1:]), "::")
			if described[name] == nil {
				described[name] = map[string]*syntax.Variable{}
			}
			described[name][strings.TrimPrefix(parts[at], "rti_internal_")] = v
		}
	}
	found := map[*syntax.Variable]OptiXVariable{}
	for _, v := range m.Variables {
		name := cmp.Or(strings.Join(mangledParts(v.Name), "::"), v.Name)
		// A buffer is an empty struct, which the runtime knows by its address.
		isBuffer := len(described) > 0 && v.Space == syntax.Global && v.Size() == 1 && len(v.Dims) == 1 && !strings.Contains(v.Name, "rti_internal_")
		if described[name] != nil || isBuffer {
			found[v] = OptiXVariable{name, described[name]}
		}
	}
	return found
}
