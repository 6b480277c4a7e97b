package assist

import (
	"cmp"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// Role says what happens to a name at one place.
type Role string

// The roles. Anything but a register is only ever declared or read.
const (
	Declared Role = "declared"
	Read     Role = "read"
	Written  Role = "written"
)

// Use is one place where a name stands.
type Use struct {
	Span syntax.Span
	Role Role
}

// Symbol is a register, variable, label or function with all its uses, in order of position.
type Symbol struct {
	Name string
	Uses []Use
}

// identity tells names apart that are spelt alike, such as the registers of two scopes.
type identity struct {
	name     string // empty for a whole range of registers
	variable *syntax.Variable
	label    *syntax.Label
}

func (id identity) covers(other identity) bool {
	isRange := id.variable != nil && (id.name == "" || other.name == "")
	return id.variable == other.variable && id.label == other.label && (id.name == other.name || isRange)
}

type visitor func(identity, Use)

// SymbolAt returns the symbol whose name is at an offset, or nil.
func SymbolAt(modules []*syntax.Module, offset int32) *Symbol {
	m, f := enclosing(modules, offset)
	var wanted identity
	var symbol *Symbol
	find := func(id identity, use Use) {
		if use.Span.Contains(offset) {
			wanted, symbol = id, &Symbol{Name: m.Source.Slice(use.Span)}
		}
	}
	if f != nil {
		walkFunction(m, f, find)
	}
	if symbol == nil {
		walkModule(m, false, find)
	}
	if symbol == nil {
		return nil
	}
	collect := func(id identity, use Use) {
		if wanted.covers(id) {
			symbol.Uses = append(symbol.Uses, use)
		}
	}
	if f != nil && isLocal(m, wanted) {
		walkFunction(m, f, collect)
	} else {
		walkModule(m, true, collect)
	}
	slices.SortStableFunc(symbol.Uses, func(a, b Use) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	return symbol
}

func isLocal(m *syntax.Module, id identity) bool {
	if id.variable != nil {
		return !slices.Contains(m.Variables, id.variable)
	}
	return id.label != nil || m.Function(id.name) == nil
}

func walkModule(m *syntax.Module, bodies bool, visit visitor) {
	for _, node := range m.Declarations {
		switch node := node.(type) {
		case *syntax.Variable:
			walkVariable(m, node, visit)
		case *syntax.Function:
			if !node.Synthetic && node.Name != "" {
				visit(identity{name: node.Name}, Use{node.NameSpan, Declared})
			}
			if bodies {
				walkFunction(m, node, visit)
			}
		}
	}
}

func walkVariable(m *syntax.Module, v *syntax.Variable, visit visitor) {
	id := identity{name: v.Name, variable: v}
	if v.IsRange {
		id.name = ""
	}
	if !v.Inferred {
		visit(id, Use{v.NameSpan, Declared})
	}
	if v.Init != nil {
		walkOperand(m, v.Init, Read, visit)
	}
}

func walkFunction(m *syntax.Module, f *syntax.Function, visit visitor) {
	for _, v := range slices.Concat(f.Returns, f.Params, f.Locals) {
		walkVariable(m, v, visit)
	}
	for _, label := range f.Labels {
		if label.Span.End > label.Span.Start {
			visit(identity{name: label.Name, label: label}, Use{label.Span, Declared})
		}
		for i := 0; label.Directive != nil && i < len(label.Directive.Args); i++ {
			walkOperand(m, &label.Directive.Args[i], Read, visit)
		}
	}
	infos := map[int32]isa.Info{}
	for i := range f.Code {
		in := &f.Code[i]
		info, known := infos[in.ID]
		if !known {
			info = isa.Describe(in.Mnemonic)
			infos[in.ID] = info
		}
		if in.Guard != nil {
			walkOperand(m, in.Guard, Read, visit)
		}
		for j := range in.Operands {
			role := Read
			if info.Access(in, j)&isa.Write != 0 {
				role = Written
			}
			walkOperand(m, &in.Operands[j], role, visit)
		}
	}
}

func walkOperand(m *syntax.Module, operand *syntax.Operand, role Role, visit visitor) {
	operand.Walk(func(o *syntax.Operand) {
		if o.Name == "" || o.Kind == syntax.Call || o.Kind == syntax.Assign {
			return
		}
		if at := int32(strings.Index(m.Source.Slice(o.Span), o.Name)); at >= 0 {
			start := o.Span.Start + at
			visit(identity{o.Name, o.Var, o.Label}, Use{syntax.Span{Start: start, End: start + int32(len(o.Name))}, role})
		}
	})
}

// Definition returns where a reader wants to be taken: a register's first write, which says more than
// its declaration, or else the last declaration, which for a function is the one with the body.
func (s *Symbol) Definition() (syntax.Span, bool) {
	if i := slices.IndexFunc(s.Uses, func(u Use) bool { return u.Role == Written }); i >= 0 {
		return s.Uses[i].Span, true
	}
	for _, use := range slices.Backward(s.Uses) {
		if use.Role == Declared {
			return use.Span, true
		}
	}
	return syntax.Span{}, false
}
