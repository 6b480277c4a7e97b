package diff

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"sync"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/reading"
)

// A module knows what a function depends on outside its own text.
type module struct {
	*ir.Module
	header []statement
	// definitions leads from each declaration of a variable or function to the one that defines it.
	definitions map[syntax.Node]syntax.Node

	sync.Mutex
	parts map[syntax.Node]*part
	// open are the parts whose digests wait for a cycle of calls to close.
	open []*part
}

// A part is a variable or a function as the one statement that its users show.
type part struct {
	statement
	// place is the index in module.open, or none once the digest is whole.
	place int
}

type moduleKey struct{ *syntax.Module }

func moduleOf(document *reading.Document, source *syntax.Module) *module {
	return reading.Derived(document, moduleKey{source}, func() *module {
		m := &module{Module: document.Decoded(source), definitions: map[syntax.Node]syntax.Node{}, parts: map[syntax.Node]*part{}}
		defined := map[string]*syntax.Variable{}
		for _, v := range source.Variables {
			if v.Linkage != "extern" {
				defined[v.Name] = v
			}
		}
		for _, node := range source.Declarations {
			switch n := node.(type) {
			case *syntax.Variable:
				m.definitions[n] = cmp.Or(defined[n.Name], n)
			case *syntax.Function:
				m.definitions[n] = cmp.Or(n.Definition, n)
			case *syntax.Directive:
				if n.Name != "alias" {
					m.header = append(m.header, m.list(n).statements...)
				}
			}
		}
		return m
	})
}

func digest(text string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(text)) // a hash takes every write
	return hash.Sum64()
}

// summaries returns a statement for each variable or function, whose detail digests it and all that it leads to.
func (m *module) summaries(nodes []syntax.Node) (statements []statement) {
	m.Lock()
	defer m.Unlock()
	for _, node := range nodes {
		if m.parts[node] == nil {
			m.visit(node)
		}
		statements = append(statements, m.parts[node].statement)
	}
	slices.SortStableFunc(statements, func(a, b statement) int { return cmp.Compare(b.key, a.key) })
	return statements
}

// visit is Tarjan's search, so that each function is read once. Functions that call one another share the
// sum of their digests. It returns the lowest place of an open part that the node leads to.
func (m *module) visit(node syntax.Node) (lowest int) {
	l := m.list(node)
	p := &part{place: len(m.open)}
	if len(l.statements) > 0 {
		p.statement = l.statements[0]
	}
	if fn, isFunction := node.(*syntax.Function); isFunction {
		p.key = functionKey + fn.Name
	}
	for _, s := range l.statements {
		p.detail = digest(fmt.Sprintln(p.detail, s.key, s.detail, s.registers, s.jumps))
	}
	m.parts[node], m.open, lowest = p, append(m.open, p), p.place
	for _, used := range l.uses {
		if m.parts[used] == nil {
			lowest = min(lowest, m.visit(used))
		}
		if next := m.parts[used]; next.place == none {
			p.detail = digest(fmt.Sprint(p.detail, next.detail))
		} else {
			lowest = min(lowest, next.place)
		}
	}
	if lowest == p.place {
		cycle, sum := m.open[lowest:], uint64(0)
		for _, member := range cycle {
			sum += member.detail
		}
		for _, member := range cycle {
			member.detail, member.place = member.detail+sum, none
		}
		m.open = m.open[:lowest]
	}
	return lowest
}

// noteNames adds the variables that instructions name to a set.
func (m *module) noteNames(named map[string]bool) {
	for _, fn := range m.Functions {
		for i := range fn.Code {
			for k := range fn.Code[i].Operands {
				fn.Code[i].Operands[k].Walk(func(o *syntax.Operand) {
					if m.definitions[o.Var] != nil {
						named[o.Var.Name] = true
					}
				})
			}
		}
	}
}

// unused returns the aliases, and the variables that are not named, which the host may still read.
func (m *module) unused(named map[string]bool) (statements []statement) {
	var variables []syntax.Node
	for _, node := range m.Declarations {
		if v, isVariable := node.(*syntax.Variable); isVariable && m.definitions[v] == node && !named[v.Name] {
			variables = append(variables, v)
		} else if d, isDirective := node.(*syntax.Directive); isDirective && d.Name == "alias" {
			statements = append(statements, m.list(d).statements...)
		}
	}
	return append(statements, m.summaries(variables)...)
}
