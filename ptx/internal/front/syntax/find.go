package syntax

import (
	"fmt"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/text/names"
)

// FindFunction returns the function with a body that a person means by a name, and the first module that has it, or
// nil. An empty name means the first kernel, or else the first function. It is an error that several fit.
//
// A symbol goes before a demangled name, a kernel before a device function, and a whole name before one
// that leaves out namespaces or template arguments.
func FindFunction(modules []*Module, name string) (*Module, *Function, error) {
	first := func(wanted func(*Function) bool) (*Module, *Function) {
		for _, m := range modules {
			for _, f := range m.Functions {
				if f.HasBody && wanted(f) {
					return m, f
				}
			}
		}
		return nil, nil
	}
	if m, f := first(func(f *Function) bool { return f.Name == name }); f != nil {
		return m, f, nil
	}
	for _, entry := range []bool{true, false} {
		var symbols []string
		for _, m := range modules {
			for _, f := range m.Functions {
				if f.HasBody && f.Entry == entry && name == "" {
					return m, f, nil
				} else if f.HasBody && f.Entry == entry {
					symbols = append(symbols, f.Name)
				}
			}
		}
		if meant := names.Closest(name, symbols); len(meant) > 1 {
			return nil, nil, fmt.Errorf("%q is ambiguous; name one of these:\n  %s", name, strings.Join(names.ToldApart(meant), "\n  "))
		} else if len(meant) == 1 {
			m, f := first(func(f *Function) bool { return f.Name == meant[0] })
			return m, f, nil
		}
	}
	return nil, nil, nil
}
