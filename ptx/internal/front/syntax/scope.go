package syntax

import (
	"slices"
	"strconv"

	"github.com/warpglass/warpglass/ptx/internal/front/special"
)

// scope holds the names of the module, of a function or of a pair of braces.
type scope struct {
	names   map[string]*binding
	ranges  map[string]*nameRange
	recent  [8]*nameRange // spares hashing the same few prefixes for every register
	labels  map[string]*Detail
	pending int // where this scope's part of parser.pending starts
}

type binding struct {
	Kind   Kind
	Reg    int32 // -1 until first used
	Detail *Detail
	user   *Function // in which Reg is valid; old modules declare registers at module scope
}

// nameRange is a declaration such as %r<100>, whose members come to exist as they are used.
type nameRange struct {
	decl   *Variable
	dense  []binding
	sparse map[int]*binding
}

var (
	noDetail = &Detail{}
	unbound  = &binding{Kind: Undeclared}
)

func (p *parser) openScope() { p.scopes = append(p.scopes, scope{pending: len(p.pending)}) }

// closeScope binds the names that turned out to be this scope's labels.
func (p *parser) closeScope() {
	closing := &p.scopes[len(p.scopes)-1]
	if closing.labels != nil {
		kept := p.pending[:closing.pending]
		for _, operand := range p.pending[closing.pending:] {
			if label := closing.labels[operand.Name]; label != nil && operand.Kind == Undeclared {
				operand.Kind, operand.Detail = LabelRef, label
			} else {
				kept = append(kept, operand)
			}
		}
		p.pending = kept
	}
	p.scopes = p.scopes[:len(p.scopes)-1]
}

// await remembers undeclared names among operands that have reached their final place in memory.
func (p *parser) await(operands []Operand) {
	for i := range operands {
		if operand := &operands[i]; operand.Kind == Undeclared {
			p.pending = push(p.pending, operand)
		}
	}
}

// splitNumber cuts "%r12" into "%r" and 12; the number is -1 if there is none.
func splitNumber(name string) (string, int) {
	end := len(name)
	for end > 0 && isDigit(name[end-1]) {
		end--
	}
	if end == len(name) || len(name)-end > 18 {
		return name, -1
	}
	n := 0
	for _, digit := range []byte(name[end:]) {
		n = n*10 + int(digit-'0')
	}
	return name[:end], n
}

func (p *parser) lookup(name string) *binding {
	prefix, n := splitNumber(name)
	for i := len(p.scopes) - 1; i >= 0; i-- {
		s := &p.scopes[i]
		if n >= 0 {
			if r := s.rangeOf(prefix); r != nil && int64(n) < r.decl.Range {
				return p.member(r, name, n)
			}
		}
		if b := s.names[name]; b != nil {
			return b
		}
	}
	return unbound
}

func (s *scope) rangeOf(prefix string) *nameRange {
	if s.ranges == nil || prefix == "" {
		return nil
	}
	slot := &s.recent[(int(prefix[len(prefix)-1])/2+len(prefix)*3)%len(s.recent)]
	if *slot == nil || (*slot).decl.Name != prefix {
		*slot = s.ranges[prefix]
	}
	return *slot
}

func (p *parser) member(r *nameRange, name string, n int) *binding {
	var b *binding
	if r.sparse != nil {
		b = r.sparse[n]
	}
	switch {
	case b != nil:
	case n < len(r.dense):
		b = &r.dense[n]
	case n < 2*len(r.dense)+64:
		r.dense = append(r.dense, make([]binding, n+1-len(r.dense))...)
		b = &r.dense[n]
	default:
		if r.sparse == nil {
			r.sparse = map[int]*binding{}
		}
		b = &binding{}
		r.sparse[n] = b
	}
	if b.Detail == nil {
		*b = p.bindVariable(name, r.decl)
	}
	return b
}

func (p *parser) bindVariable(name string, v *Variable) binding {
	b := binding{Kind: Symbol, Reg: -1, Detail: &p.details.take(1)[0]}
	b.Detail.Name, b.Detail.Var = name, v // field by field, which costs fewer write barriers
	if v.Space == RegSpace {
		b.Kind = Reg
	}
	return b
}

// resolve turns a word such as "%r1", "%tid.x" or "table" into an operand.
func (p *parser) resolve(word string, span Span) Operand {
	name, selector := word, ""
	for i := range len(word) { // names are too short for IndexByte to pay
		if word[i] == '.' {
			name, selector = word[:i], word[i+1:]
			break
		}
	}
	b := p.lookup(name)
	if b == unbound {
		return p.predefined(word, name, selector, span)
	}
	if b.Kind == Reg && b.user != p.function {
		if p.function == nil {
			return p.predefined(word, name, selector, span)
		}
		b.Reg, b.user = int32(len(p.function.Registers)), p.function
		if p.expected > 0 {
			p.function.Registers, p.expected = slices.Grow(p.function.Registers, p.expected+8), 0
		}
		p.function.Registers = push(p.function.Registers, Register{name, b.Detail.Var})
	}
	operand := Operand{Kind: b.Kind, Reg: b.Reg, Span: span, Detail: b.Detail}
	if selector != "" {
		operand.Detail = p.details.add(*b.Detail)
		operand.Selector = selector
	}
	return operand
}

func (p *parser) predefined(word, name, selector string, span Span) Operand {
	if word == "_" {
		return Operand{Kind: Sink, Span: span, Detail: noDetail}
	}
	if _, ok := special.Lookup(name); !ok {
		return Operand{Kind: Undeclared, Span: span, Detail: p.details.add(Detail{Name: name, Selector: selector})}
	}
	detail := p.specials[word]
	if detail == nil {
		detail = &Detail{Name: name, Selector: selector}
		p.specials[word] = detail
	}
	return Operand{Kind: Special, Span: span, Detail: detail}
}

func (s *scope) bind(name string, b binding) {
	if s.names == nil {
		s.names = map[string]*binding{}
	}
	s.names[name] = &b
}

func (p *parser) redeclared(name string, span, first Span) {
	p.errorf(span, "'%s' is already declared on line %d", Shorten(name), p.source.Line(first.Start))
}

func (b *binding) declaredAt() Span {
	if b.Kind == FuncRef {
		return b.Detail.Func.NameSpan
	}
	return b.Detail.Var.NameSpan
}

func (p *parser) declareVariable(v *Variable) {
	s := &p.scopes[len(p.scopes)-1]
	if v.IsRange {
		if first := s.ranges[v.Name]; first != nil {
			p.redeclared(v.Name, v.NameSpan, first.decl.NameSpan)
			if first.decl.Range >= v.Range {
				return
			}
		}
		p.checkEarlierMembers(s, v)
		if s.ranges == nil {
			s.ranges = map[string]*nameRange{}
		}
		r := &nameRange{decl: v}
		if v.Range <= int64(p.denseRoom) {
			p.denseRoom -= int(v.Range)
			r.dense = p.bindings.take(int(v.Range))
			p.expected += int(v.Range)
		}
		s.ranges[v.Name] = r
		clear(s.recent[:])
		return
	}
	prefix, n := splitNumber(v.Name)
	switch first, r := s.names[v.Name], s.ranges[prefix]; {
	case s.labels[v.Name] != nil:
		p.redeclared(v.Name, v.NameSpan, s.labels[v.Name].Label.Span)
	case first != nil && first.Kind == Symbol && v.Linkage == "extern":
	case first != nil && first.Kind == Symbol && first.Detail.Var.Linkage == "extern":
		first.Detail.Var = v
	case first != nil && p.inSignature:
		p.repeated = append(p.repeated, v)
	case first != nil:
		p.redeclared(v.Name, v.NameSpan, first.declaredAt())
	case r != nil && n >= 0 && int64(n) < r.decl.Range:
		p.redeclared(v.Name, v.NameSpan, r.decl.NameSpan)
	case v.Name != "_":
		s.bind(v.Name, p.bindVariable(v.Name, v))
	}
}

// checkEarlierMembers finds "%r3" declared before "%r<6>". A scope of many names is not searched for each range.
func (p *parser) checkEarlierMembers(s *scope, v *Variable) {
	const most = 32
	if len(s.names) > most {
		return
	}
	var first *Variable
	for name, b := range s.names {
		prefix, n := splitNumber(name)
		if prefix == v.Name && n >= 0 && int64(n) < v.Range && b.Kind != FuncRef && name == prefix+strconv.Itoa(n) &&
			(first == nil || name < first.Name) {
			first = b.Detail.Var
		}
	}
	if first != nil {
		p.redeclared(first.Name, v.NameSpan, first.NameSpan)
	}
}

// declareFunction makes every use of the name, earlier ones too, refer to the definition.
func (p *parser) declareFunction(f *Function) {
	module := &p.scopes[0]
	switch first := module.names[f.Name]; {
	case first == nil:
		module.bind(f.Name, binding{Kind: FuncRef, Detail: &Detail{Name: f.Name, Func: f}})
	case first.Kind == FuncRef && first.Detail.Func == f:
	case first.Kind != FuncRef || first.Detail.Func.HasBody && f.HasBody:
		p.redeclared(f.Name, f.NameSpan, first.declaredAt())
	case f.HasBody:
		first.Detail.Func = f
	}
}

func (p *parser) declareLabel(label *Label) {
	s := &p.scopes[len(p.scopes)-1]
	if first := s.labels[label.Name]; first != nil {
		p.errorf(label.Span, "the label '%s' is already defined on line %d", Shorten(label.Name), p.source.Line(first.Label.Span.Start))
		return
	}
	if first := s.names[label.Name]; first != nil {
		p.redeclared(label.Name, label.Span, first.declaredAt())
	}
	if s.labels == nil {
		s.labels = map[string]*Detail{}
	}
	s.labels[label.Name] = p.details.add(Detail{Name: label.Name, Label: label})
}
