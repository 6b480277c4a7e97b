// Package validate finds the mistakes in a parsed module, as ptxas would, and completes fragments.
//
// The instruction table is consulted once per distinct mnemonic; each instruction then only compares
// its operands with the signatures found. Where ptxas is more lenient than its manual, ptxas wins.
package validate

import (
	"fmt"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
)

type checker struct {
	module *syntax.Module
	list   *diagnostic.List

	version    syntax.Version // as declared; zero lets every feature pass
	arch       isa.Arch       // likewise
	rules      []rule         // by Mnemonic.ID
	declaredAt map[string]int32

	function  *syntax.Function
	reported  map[string]bool // undeclared names of the current function
	tooNew    map[string]bool // features already reported in the module
	guessWork int             // comparisons that "did you mean" may still make
}

// Module reports a module's mistakes. A module without a .version is a fragment: what it lacks is
// inferred and added to the tree, with a note.
func Module(m *syntax.Module, list *diagnostic.List) {
	c := &checker{module: m, list: list, version: m.Version, declaredAt: map[string]int32{},
		reported: map[string]bool{}, tooNew: map[string]bool{}, guessWork: 1 << 20}
	c.header()
	c.rules = make([]rule, len(m.Mnemonics))
	for i, mnemonic := range m.Mnemonics {
		c.rules[i] = c.ruleFor(mnemonic)
	}
	if m.Version == 0 {
		c.completeFragment()
	}
	for _, node := range m.Declarations {
		if f, ok := node.(*syntax.Function); ok && c.declaredAt[f.Name] == 0 {
			c.declaredAt[f.Name] = f.Span.Start
		}
	}
	for _, node := range m.Declarations {
		switch node := node.(type) {
		case *syntax.Variable:
			c.moduleVariable(node)
		case *syntax.Directive:
			c.directive(node)
		case *syntax.Function:
			// Loose code in a whole module has had its error, and would only add undeclared names.
			if !node.Synthetic || c.version == 0 {
				c.checkFunction(node)
			}
		}
	}
}

func (c *checker) checkFunction(f *syntax.Function) {
	c.function = f
	if len(c.reported) > 0 {
		c.reported = map[string]bool{}
	}
	c.signature(f)
	for _, statement := range f.Statements {
		switch node := statement.Node.(type) {
		case *syntax.Variable:
			c.localVariable(node)
		case *syntax.Directive:
			c.directive(node)
		case *syntax.Label:
			if node.Directive != nil {
				c.directive(node.Directive)
			}
		}
	}
	for i := 0; i < len(f.Code) && !c.list.Full(); i++ {
		c.instruction(&f.Code[i])
	}
	c.function = nil
}

// problem is a mistake that has not been reported yet, since another signature may still fit.
type problem struct {
	span    syntax.Span
	message string
}

func problemf(span syntax.Span, format string, args ...any) *problem {
	return &problem{span, fmt.Sprintf(format, args...)}
}

// unknownf reports what the table does not know, which in a newer version of PTX may well be right.
func (c *checker) unknownf(span syntax.Span, format string, args ...any) {
	if c.version > syntax.Latest {
		c.list.Addf(diagnostic.Warning, span, format+" (as of PTX %s; this module is newer)", append(args, syntax.Latest)...)
		return
	}
	c.list.Errorf(span, format, args...)
}

// lacks says what the module's header lacks for a feature, or returns "".
func (c *checker) lacks(need isa.Need) string {
	var wanted, declared []string
	if c.version != 0 && c.version < need.Version {
		wanted, declared = append(wanted, fmt.Sprintf(".version %s or later", need.Version)), append(declared, c.version.String())
	}
	if c.arch.SM != 0 && !need.RunsOn(c.arch) {
		wanted, declared = append(wanted, ".target "+need.Targets()), append(declared, c.arch.String())
	}
	if wanted == nil {
		return ""
	}
	return fmt.Sprintf("needs %s, but this module declares %s", strings.Join(wanted, " and "), strings.Join(declared, " and "))
}

// require reports a feature that the header does not allow.
func (c *checker) require(span syntax.Span, feature string, version syntax.Version, sm int) {
	if c.version >= version && c.arch.SM >= sm {
		return
	}
	if lack := c.lacks(isa.Need{Version: version, Archs: []isa.Arch{{SM: sm}}}); lack != "" {
		c.reportOnce(span, feature+" "+lack)
	}
}

// reportOnce is for mistakes that one change to the header mends everywhere.
func (c *checker) reportOnce(span syntax.Span, message string) {
	if !c.tooNew[message] {
		c.tooNew[message] = true
		c.unknownf(span, "%s", message)
	}
}

func (c *checker) quote(span syntax.Span) string {
	return "'" + syntax.Shorten(c.module.Source.Slice(span)) + "'"
}

// oneOf writes a list as "a, b or c", each with a prefix, and cuts a long one short.
func oneOf(prefix string, names []string) string {
	const most = 14
	if len(names) > most {
		return prefix + strings.Join(names[:most], ", "+prefix) + " and others"
	}
	last := len(names) - 1
	if last < 1 {
		return prefix + strings.Join(names, "")
	}
	return prefix + strings.Join(names[:last], ", "+prefix) + " or " + prefix + names[last]
}
