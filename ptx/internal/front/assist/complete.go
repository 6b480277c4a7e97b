package assist

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/special"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// Completion is one word that can be typed.
type Completion struct {
	Label  string `json:"label"`
	Kind   string `json:"kind"` // "instruction", "modifier", "directive", "register", "special", "variable", "label" or "function"
	Detail string `json:"detail,omitempty"`
	// Replaces counts the characters after the cursor that are the rest of the word which this one replaces.
	Replaces int `json:"replaces,omitempty"`
}

// Completions are the words that start with Typed, which they replace, the likeliest first.
type Completions struct {
	Typed string       `json:"typed"`
	Items []Completion `json:"items"`
}

const mostCompletions = 200

func (c *Completions) offer(label, kind, detail string) {
	if len(c.Items) < mostCompletions && strings.HasPrefix(label, c.Typed) &&
		!slices.ContainsFunc(c.Items, func(item Completion) bool { return item.Label == label }) {
		c.Items = append(c.Items, Completion{Label: label, Kind: kind, Detail: detail})
	}
}

var (
	directives = strings.Fields(`reg param local shared global const visible entry func extern weak version target address_size
		maxntid reqntid minnctapersm maxnreg reqnctapercluster explicitcluster noreturn pragma loc file branchtargets calltargets callprototype`)
	attributes = strings.Fields(`b32 b64 pred f32 f64 u32 u64 s32 s64 b16 u16 s16 f16 f16x2 b8 u8 s8 b128 align v2 v4
		entry func ptr global shared const`)
)

// Complete returns what can be typed at a cursor, given its line before and after it. The modules may be a few
// keystrokes old, so offset serves only to find the function.
func Complete(modules []*syntax.Module, offset int32, before, after string) Completions {
	words, typed, ok := statementIn(before)
	c := Completions{Typed: typed, Items: []Completion{}}
	m, f := enclosing(modules, offset)
	switch {
	case !ok:
	case strings.LastIndexByte(typed, '.') == 0 && len(words) == 0:
		c.offerDotted(directives, "directive")
	case strings.HasPrefix(typed, ".") && (len(words) == 0 || words[0][0] == '.'):
		c.offerDotted(attributes, "modifier")
	case len(words) == 0 && strings.Contains(typed, "."):
		c.offerModifiers(m)
	case len(words) == 0:
		c.offerInstructions()
	case words[0] == "@":
		c.offerRegisters(f, func(t syntax.Type) bool { return t == syntax.Pred })
	case words[0][0] != '.':
		c.offerOperands(m, f, words)
	}
	for i, item := range c.Items {
		c.Items[i].Replaces = restOfWord(after, item, c.Typed)
	}
	return c
}

func isWordRune(r rune) bool {
	return r == '_' || r == '$' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z'
}

// restOfWord measures up to the next dot, and on over the dotted parts that the item brings with it: the .sync
// of shfl.sync, or any selector of a special register.
func restOfWord(after string, item Completion, typed string) int {
	inWord := func(r rune) bool { return isWordRune(r) || r == ':' && item.Kind == "modifier" }
	rest := after
	if typed == "" {
		rest = strings.TrimPrefix(rest, "%")
	}
	rest = strings.TrimLeftFunc(rest, inWord)
	for _, part := range strings.Split(item.Label[len(typed):], ".")[1:] {
		next, dotted := strings.CutPrefix(rest, ".")
		beyond := strings.TrimLeftFunc(next, inWord)
		if !dotted || item.Kind != "special" && next != part+beyond {
			break
		}
		rest = beyond
	}
	return len(after) - len(rest)
}

// statementIn returns the finished words of the last statement in a line, without label and guard, and the
// word being typed. Only a guard that is still being typed stays, as "@". In comments and strings, ok is false.
func statementIn(line string) (words []string, typed string, ok bool) {
	start := len(strings.TrimRightFunc(line, func(r rune) bool { return r == '%' || r == '.' || r == ':' || isWordRune(r) }))
	scanner := syntax.NewScanner(line[:start], 0)
	for token := scanner.Next(); token.Kind != syntax.EOF; token = scanner.Next() {
		switch word := line[token.Start:token.End]; {
		case strings.HasPrefix(word, "//"), token.Kind == syntax.BadToken && (word[0] == '"' || word[0] == '/'):
			return nil, "", false
		case token.Kind == syntax.CommentToken, token.Kind == '!', len(words) == 0 && (token.Kind == '{' || token.Kind == '}'):
		case token.Kind == ';' || token.Kind == ':', len(words) == 1 && words[0] == "@", token.Kind == '{' && words[0][0] == '.':
			words = nil
		default:
			words = append(words, word)
		}
	}
	return words, line[start:], true
}

func (c *Completions) offerDotted(names []string, kind string) {
	c.Typed = c.Typed[strings.LastIndexByte(c.Typed, '.'):]
	for _, name := range names {
		c.offer("."+name, kind, "")
	}
}

func (c *Completions) offerInstructions() {
	for _, op := range isa.Opcodes() {
		entries := isa.Entries(op)
		for _, e := range entries {
			if e.Name == op && slices.ContainsFunc(entries, func(other *isa.Entry) bool { return other.Name == op && other.Family != e.Family }) {
				c.offer(op, "instruction", "on integers or floating-point values")
			}
			c.offer(e.Name, "instruction", e.Summary)
		}
	}
}

// offerModifiers offers what some form has room for beside the modifiers so far: first what is still required.
func (c *Completions) offerModifiers(m *syntax.Module) {
	dot := strings.LastIndexByte(c.Typed, '.')
	written := syntax.NewMnemonic(c.Typed[:dot])
	c.Typed = c.Typed[dot:]
	arch, _ := isa.ParseArch(m.Arch())
	for _, optional := range []bool{false, true} {
		for _, e := range isa.Entries(written.Op) {
			for _, form := range e.Forms() {
				if fit := form.Fit(written); fit.Extra == nil && fit.Ignored == "" && !form.Unlisted && !form.GoneIn(m.Version, arch) {
					c.offerSlots(fit, written, optional, arch)
				}
			}
		}
	}
}

func (c *Completions) offerSlots(fit isa.Fit, written *syntax.Mnemonic, optional bool, arch isa.Arch) {
	for i, slot := range fit.Form.Slots {
		if fit.Chosen[i] != nil || slot.Optional != optional {
			continue
		}
		for _, choice := range slot.Choices {
			if !strings.HasPrefix(choice.Name, c.Typed[1:]) || fit.Form.Fit(syntax.NewMnemonic(written.Text + "." + choice.Name)).Chosen[i] == nil {
				continue
			}
			detail := ""
			for _, need := range []isa.Need{fit.Form.Need, choice.Need} {
				if arch.SM != 0 && !need.RunsOn(arch) {
					detail = "needs " + need.Targets()
				}
			}
			c.offer("."+choice.Name, "modifier", detail)
		}
		// Later required modifiers would be right too, but are best written in the manual's order.
		if !optional {
			return
		}
	}
}

func (c *Completions) offerOperands(m *syntax.Module, f *syntax.Function, words []string) {
	if f == nil {
		return
	}
	mnemonic := syntax.NewMnemonic(words[0])
	if mnemonic.Op == "bra" {
		for _, label := range f.Labels {
			c.offer(label.Name, "label", fmt.Sprint("line ", m.Source.Line(label.Span.Start)))
		}
		return
	}
	c.offerRegisters(f, func(t syntax.Type) bool { return t.Bits() == mnemonic.Type().Bits() })
	c.offerRegisters(f, func(syntax.Type) bool { return true })
	for _, v := range slices.Concat(f.Params, f.Returns, f.Locals, m.Variables) {
		if v.Space != syntax.RegSpace {
			c.offer(v.Name, "variable", "."+v.Space.String())
		}
	}
	if mnemonic.Op == "call" || mnemonic.Op == "mov" {
		for _, callee := range m.Functions {
			if !callee.Entry {
				c.offer(callee.Name, "function", "")
			}
		}
	}
	if (mnemonic.Op == "mov" || mnemonic.Op == "cvt") && slices.Contains(words, ",") {
		c.offerSpecials()
	}
}

// offerRegisters offers those in use, and of each range the first that is free.
func (c *Completions) offerRegisters(f *syntax.Function, wanted func(syntax.Type) bool) {
	if f == nil {
		return
	}
	used := map[string]bool{}
	for _, r := range f.Registers {
		used[r.Name] = true
		if wanted(r.Decl.Type) {
			c.offer(r.Name, "register", "."+r.Decl.Type.String())
		}
	}
	for _, v := range f.Locals {
		if v.Space != syntax.RegSpace || !wanted(v.Type) {
			continue
		}
		name, n := v.Name, int64(0)
		for ; v.IsRange && (n == 0 || used[name]); n++ {
			name = fmt.Sprint(v.Name, n)
		}
		if n <= v.Range {
			c.offer(name, "register", "."+v.Type.String()+", unused")
		}
	}
}

func (c *Completions) offerSpecials() {
	for _, name := range special.Names() {
		if r, _ := special.Lookup(name); !r.Vector {
			c.offer(name, "special", "")
			continue
		}
		for _, part := range []string{".x", ".y", ".z"} {
			c.offer(name+part, "special", "")
		}
	}
}
