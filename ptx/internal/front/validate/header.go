package validate

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
)

// lastMinor gives the last minor version of each major one.
var lastMinor = [...]syntax.Version{1: 5, 2: 3, 3: 2, 4: 3, 5: 1, 6: 5, 7: 8, 8: 8, 9: 9}

var targetOptions = map[string]syntax.Version{"texmode_unified": 15, "texmode_independent": 15, "debug": 30, "map_f64_to_f32": 10}

// header checks .version and notes the architecture that the rest is checked against.
func (c *checker) header() {
	m := c.module
	for _, name := range m.Targets {
		if arch, ok := isa.ParseArch(name); ok && arch.FirstVersion() != 0 && arch.SM >= c.arch.SM {
			c.arch = arch
		}
	}
	if m.Version == 0 {
		return
	}
	span := m.Declarations[0].Extent()
	switch {
	case m.Version > syntax.Latest:
		c.list.Addf(diagnostic.Warning, span, "PTX %s is newer than the %s that Warpglass knows; what it does not recognise is only a warning", m.Version, syntax.Latest)
	case m.Version < 10 || m.Version%10 > lastMinor[m.Version/10]:
		c.list.Errorf(span, "there is no PTX version %s", m.Version)
		c.version = 0
	}
	for _, node := range m.Declarations[1:] {
		if d, ok := node.(*syntax.Directive); ok && d.Name == "target" {
			return
		} else if !ok || d.Name != "#" {
			span = node.Extent()
			break
		}
	}
	c.list.Errorf(c.firstLine(span), "a .target directive, such as '.target sm_80', must follow .version")
}

// firstLine keeps a mark on a whole function from covering its body.
func (c *checker) firstLine(span syntax.Span) syntax.Span {
	for at := span.Start; at < span.End; at++ {
		if c.module.Source.Clean[at] == '\n' {
			span.End = at
		}
	}
	return span
}

func (c *checker) directive(d *syntax.Directive) {
	switch d.Name {
	case "target":
		c.target(d)
	case "address_size":
		c.require(d.Span, ".address_size", 23, 0)
		if size := d.Args[0].Value; size != 0 && size != 32 && size != 64 {
			c.list.Errorf(d.Args[0].Span, "an address has 32 or 64 bits, not %d", size)
		}
	case "@@":
		if c.version >= 20 {
			c.reportOnce(d.Span, "@@DWARF lines ended with PTX 1.5; later debug data goes in a .section")
		}
	case "pragma":
		if slices.ContainsFunc(d.Args, func(o syntax.Operand) bool { return o.Kind != syntax.String }) {
			c.list.Errorf(d.Span, `a pragma is a text in quotes, such as "nounroll"`)
		}
	case "alias":
		c.require(d.Span, ".alias", 63, 30)
		c.namesAre(d, syntax.FuncRef, "function")
	case "calltargets":
		c.namesAre(d, syntax.FuncRef, "function")
	case "branchtargets":
		c.namesAre(d, syntax.LabelRef, "label")
	}
}

func (c *checker) namesAre(d *syntax.Directive, kind syntax.Kind, noun string) {
	for i := range d.Args {
		if arg := &d.Args[i]; arg.Kind == syntax.Undeclared {
			c.undeclared(arg, kind == syntax.LabelRef)
		} else if arg.Kind != kind && d.Span.Contains(arg.Span.End) {
			c.list.Errorf(arg.Span, ".%s lists %ss, and %s is not one", d.Name, noun, c.quote(arg.Span))
		}
	}
}

func (c *checker) target(d *syntax.Directive) {
	for _, arg := range d.Args {
		arch, isArch := isa.ParseArch(arg.Name)
		switch first := arch.FirstVersion(); {
		case arg.Name == "map_f64_to_f32" && c.arch.SM >= 13:
			c.list.Errorf(arg.Span, "map_f64_to_f32 is only for targets before sm_13, which have no double precision")
		case targetOptions[arg.Name] != 0:
			c.require(arg.Span, "the option "+arg.Name, targetOptions[arg.Name], 0)
		case !isArch || first == 0:
			c.unknownf(arg.Span, "%s is not a target; these are written as sm_75, sm_90a or sm_100f", c.quote(arg.Span))
			return
		case c.version != 0 && c.version < first:
			c.require(arg.Span, "the target "+arg.Name, first, 0)
		}
	}
	if c.module.Arch() == "" {
		c.list.Errorf(d.Span, ".target needs an architecture, such as sm_80")
	}
}

// functionDirectives gives each directive's first version and target, and whether it is for kernels.
var functionDirectives = map[string]struct {
	version syntax.Version
	sm      int
	entry   bool
}{
	"maxnreg": {13, 0, true}, "maxntid": {13, 0, true}, "reqntid": {21, 0, true}, "minnctapersm": {20, 0, true},
	"reqnctapercluster": {78, 90, true}, "explicitcluster": {78, 90, true}, "maxclusterrank": {78, 90, true},
	"blocksareclusters": {90, 90, true}, "noreturn": {64, 30, false}, "abi_preserve": {90, 80, false},
	"abi_preserve_control": {90, 80, false},
}

var exclusiveDirectives = map[string]string{"reqntid": "maxntid", "maxclusterrank": "reqnctapercluster"}

func (c *checker) functionDirective(f *syntax.Function, d *syntax.Directive, present map[string]bool) {
	rule, known := functionDirectives[d.Name]
	if !known {
		return
	}
	c.require(d.Span, "."+d.Name, rule.version, rule.sm)
	switch {
	case rule.entry && !f.Entry:
		c.list.Errorf(d.Span, ".%s is for kernels, and '%s' is a .func", d.Name, syntax.Shorten(f.Name))
	case !rule.entry && f.Entry:
		c.list.Errorf(d.Span, ".%s is for device functions, and '%s' is a kernel", d.Name, syntax.Shorten(f.Name))
	case present[exclusiveDirectives[d.Name]]:
		c.list.Errorf(d.Span, "a kernel can have .%s or .%s, but not both", d.Name, exclusiveDirectives[d.Name])
	case d.Name == "noreturn" && len(f.Returns) > 0:
		c.list.Errorf(d.Span, "a function with a result cannot be .noreturn")
	case rule.entry && slices.ContainsFunc(d.Args, func(o syntax.Operand) bool { return o.Kind != syntax.Int || int64(o.Value) < 1 }):
		c.list.Errorf(d.Span, ".%s takes whole numbers from 1 up", d.Name)
	}
}
