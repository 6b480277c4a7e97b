package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/internal/words"
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
)

// A fragment gets this header unless its instructions ask for another.
const (
	usualVersion = syntax.Version(80)
	usualSM      = 80
)

// completer declares what a fragment uses without declaring it.
type completer struct {
	*checker
	variables map[string]*syntax.Variable
	functions map[string]*syntax.Function
	counts    map[string]int // of what was inferred, by noun
}

func (c *checker) completeFragment() {
	m := c.module
	done := completer{c, map[string]*syntax.Variable{}, map[string]*syntax.Function{}, map[string]int{}}
	for _, f := range slices.Clone(m.Functions) {
		done.completeFunction(f)
	}
	version, arch := c.inferHeader()
	m.Version = version
	parts := []string{".version " + version.String()}
	if m.Arch() == "" {
		m.Targets = append(m.Targets, arch.String())
		parts = append(parts, ".target "+arch.String())
	}
	if m.AddressSize == 0 {
		m.AddressSize = c.inferAddressSize()
	}
	for _, noun := range []string{"register", "parameter", "variable", "function", "exit label"} {
		if n := done.counts[noun]; n > 0 {
			parts = append(parts, words.Count(n, noun))
		}
	}
	note := "this is a fragment without a header; inferred: " + strings.Join(parts, ", ")
	if n := done.counts["input"]; n > 0 {
		note += fmt.Sprintf(". To run it, %s read before being written become the kernel's parameters", words.Count(n, "register"))
	}
	c.list.Addf(diagnostic.Note, c.firstLine(m.Span), "%s", note)
}

func (c *checker) inferHeader() (syntax.Version, isa.Arch) {
	version, arch := usualVersion, isa.Arch{SM: usualSM}
	var needs []isa.Need
	for _, r := range c.rules {
		if r.Flags.Has(isa.Deprecated) {
			arch.SM = 62
		}
		if len(r.options) > 0 {
			for _, feature := range r.options[0].Features {
				needs = append(needs, feature.Need)
			}
		}
	}
	for _, f := range c.module.Functions {
		for i := range f.Code {
			if operands := f.Code[i].Operands; len(operands) == 2 && operands[1].Kind == syntax.Special {
				r := specialOf(&operands[1])
				needs = append(needs, isa.Need{Version: syntax.Version(r.Version), Archs: []isa.Arch{{SM: r.SM}}})
			}
		}
	}
	for _, need := range needs {
		version = max(version, need.Version)
		if !need.RunsOn(arch) {
			arch = need.Archs[0]
			if arch.Suffix != "" {
				arch.Suffix = "a"
			}
		}
	}
	return max(version, arch.FirstVersion(), c.arch.FirstVersion()), arch
}

func (c *checker) inferAddressSize() int {
	for _, f := range c.module.Functions {
		for i := range f.Code {
			for _, o := range f.Code[i].Operands {
				if o.Kind == syntax.Address && o.Base == syntax.Reg && f.Code[i].Space() == syntax.Global {
					return min(max(o.Var.Type.Bits(), 32), 64)
				}
			}
		}
	}
	return 64
}

func (c *completer) completeFunction(f *syntax.Function) {
	names := c.gather(f)
	infersRegisters := f.Synthetic || !declaresRegisters(f)
	var params []*unknown
	for _, u := range names {
		switch {
		case u.label && (f.Synthetic || f.Damaged):
			c.addExit(f, u)
		case u.label:
		case u.isRegister():
			if infersRegisters && cudaNames[strings.ToLower(strings.TrimPrefix(u.name, "%"))] == "" {
				c.addRegister(f, u)
			}
		case u.called:
			c.addFunction(u)
		case u.space == syntax.Param && !u.passed && !u.stored:
			if f.Synthetic || f.Params == nil {
				params = append(params, u)
			}
		default:
			c.addVariable(f, u)
		}
	}
	slices.SortStableFunc(params, func(a, b *unknown) int { return cmp.Compare(a.number(), b.number()) })
	for _, u := range params {
		f.Params = append(f.Params, u.bind(syntax.Symbol, u.variable()))
		c.counts["parameter"]++
	}
	if f.Synthetic {
		c.loadInputs(f)
	}
}

// declaresRegisters tells a whole function, whose undeclared registers are slips, from a filtered listing.
func declaresRegisters(f *syntax.Function) bool {
	for _, statement := range f.Statements {
		if v, ok := statement.Node.(*syntax.Variable); ok && v.Space == syntax.RegSpace && statement.Before == 0 {
			return true
		}
		if _, nested := statement.Node.(*syntax.Brace); nested {
			return false
		}
	}
	return false
}

// addExit makes a jump out of the fragment end it.
func (c *completer) addExit(f *syntax.Function, u *unknown) {
	label := &syntax.Label{Span: syntax.Span{Start: f.Span.End, End: f.Span.End}, Name: u.name, Index: int32(len(f.Code))}
	f.Labels = append(f.Labels, label)
	f.Statements = append(f.Statements, syntax.Statement{Before: label.Index, Node: label})
	for _, o := range u.uses {
		o.Kind, o.Detail = syntax.LabelRef, &syntax.Detail{Name: u.name, Label: label}
	}
	c.counts["exit label"]++
}

func (c *completer) addRegister(f *syntax.Function, u *unknown) {
	v := u.bind(syntax.Reg, u.register())
	for _, o := range u.uses {
		o.Reg = int32(len(f.Registers))
	}
	f.Registers = append(f.Registers, syntax.Register{Name: u.name, Decl: v})
	f.Locals = append(f.Locals, v)
	c.counts["register"]++
}

func (c *completer) addFunction(u *unknown) {
	if isOptiX(u.name) {
		return
	}
	callee := c.functions[u.name]
	if callee == nil {
		callee = &syntax.Function{Name: u.name, Linkage: "extern"}
		c.functions[u.name] = callee
		c.module.Functions = append(c.module.Functions, callee)
		c.counts["function"]++
	}
	for _, o := range u.uses {
		if o.Kind == syntax.Undeclared {
			o.Kind, o.Detail = syntax.FuncRef, &syntax.Detail{Name: u.name, Func: callee}
		}
	}
}

func (c *completer) addVariable(f *syntax.Function, u *unknown) {
	v := u.variable()
	switch known := c.variables[u.name]; {
	case v.Space == syntax.Param && !u.passed && !f.Entry:
		f.Returns = append(f.Returns, v)
	case v.Space == syntax.Param || v.Space == syntax.Local:
		f.Locals = append(f.Locals, v)
	case known != nil:
		u.bind(syntax.Symbol, known)
		return
	default:
		c.variables[u.name] = v
		c.module.Variables = append(c.module.Variables, v)
	}
	u.bind(syntax.Symbol, v)
	c.counts["variable"]++
}

// loadInputs gives loose instructions something to work on: each register that they read before writing
// it becomes a parameter, loaded by an instruction that has no text.
func (c *completer) loadInputs(f *syntax.Function) {
	seen := make([]bool, len(f.Registers))
	var loads []syntax.Instruction
	for i := range f.Code {
		in := &f.Code[i]
		info := c.rules[in.ID].Info
		info.EachRegister(in, func(o *syntax.Operand, access isa.Access) {
			if bits := o.Var.Type.Bits(); access&isa.Read != 0 && !seen[o.Reg] && o.Var.Vector == 0 && bits >= 8 && bits <= 64 {
				seen[o.Reg] = true
				loads = append(loads, c.loadInput(f, o))
			}
		})
		info.EachRegister(in, func(o *syntax.Operand, _ isa.Access) { seen[o.Reg] = true })
	}
	f.Code = append(loads, f.Code...)
	for _, label := range f.Labels {
		label.Index += int32(len(loads))
	}
	for i := range f.Statements {
		f.Statements[i].Before += int32(len(loads))
	}
	c.counts["input"] += len(loads)
}

func (c *completer) loadInput(f *syntax.Function, use *syntax.Operand) syntax.Instruction {
	t, nowhere := use.Var.Type, f.NameSpan
	if t != syntax.F32 && t != syntax.F64 {
		t = syntax.TypeNamed(fmt.Sprint("u", t.Bits()))
	}
	param := &syntax.Variable{Span: nowhere, Name: "in_" + strings.TrimPrefix(use.Name, "%"), NameSpan: nowhere, Space: syntax.Param, Type: t, Inferred: true}
	f.Params = append(f.Params, param)
	return syntax.Instruction{Span: nowhere, Mnemonic: c.mnemonic("ld.param." + t.String()), MnemonicAt: nowhere.Start, Operands: []syntax.Operand{
		{Kind: syntax.Reg, Reg: use.Reg, Span: nowhere, Detail: &syntax.Detail{Name: use.Name, Var: use.Var}},
		{Kind: syntax.Address, Base: syntax.Symbol, Span: nowhere, Detail: &syntax.Detail{Name: param.Name, Var: param}},
	}}
}

func (c *completer) mnemonic(text string) *syntax.Mnemonic {
	all := c.module.Mnemonics
	for _, m := range slices.Backward(all) {
		if m.Text == text {
			return m
		}
	}
	m := syntax.NewMnemonic(text)
	m.ID = int32(len(all))
	c.module.Mnemonics, c.rules = append(all, m), append(c.rules, c.ruleFor(m))
	return m
}
