package validate

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/special"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/text/spelling"
)

func isUndeclared(o *syntax.Operand) bool {
	return o.Kind == syntax.Undeclared || o.Kind == syntax.Address && o.Base == syntax.Undeclared
}

// allDeclared reports the undeclared names in an operand, and tells whether there were none.
func (c *checker) allDeclared(o *syntax.Operand, isLabel bool) bool {
	declared := !isUndeclared(o)
	if !declared {
		c.undeclared(o, isLabel)
	}
	for i := range o.Items {
		declared = c.allDeclared(&o.Items[i], false) && declared
	}
	return declared
}

var cudaNames = map[string]string{"threadidx": "%tid", "blockidx": "%ctaid", "blockdim": "%ntid", "griddim": "%nctaid", "warpsize": "WARP_SZ"}

// undeclared reports a name once per function, and numbered names once if no range declares any of them.
func (c *checker) undeclared(o *syntax.Operand, isLabel bool) {
	name, stem := o.Name, strings.TrimRight(o.Name, "0123456789")
	if c.reported[name] || c.reported[stem+"<>"] || c.module.Unread[name] || c.module.Unread[stem] || c.list.Full() {
		return
	}
	c.reported[name] = true
	short := syntax.Shorten(name)
	if isLabel && name[0] != '%' {
		c.list.Errorf(o.Span, "there is no label '%s' in this function%s", short, didYouMean("", c.closest(name, c.labels())))
		return
	}
	if meant := cudaNames[strings.ToLower(strings.TrimPrefix(name, "%"))]; meant != "" {
		c.list.Errorf(o.Span, "'%s' is CUDA's word; PTX calls it %s", short, meant)
		return
	}
	number, err := strconv.ParseInt(name[len(stem):], 10, 62)
	for v := range c.variables() {
		switch {
		case v.IsRange && v.Name == stem && err == nil && number >= v.Range:
			c.list.Errorf(o.Span, "'%s' is not declared: %s<%d> on line %d ends at %[2]s%[5]d; declare %[2]s<%[6]d>",
				short, syntax.Shorten(stem), v.Range, c.line(v), v.Range-1, number+1)
			return
		case !v.IsRange && v.Name == name, v.IsRange && v.Name == stem && err == nil:
			c.list.Errorf(o.Span, "'%s' is declared on line %d, which is %s", short, c.line(v), whyUnseen(v, o))
			return
		}
	}
	hint := didYouMean("", c.closest(name, c.names(name[len(stem):])))
	switch {
	case name[0] == '%' && err == nil:
		c.reported[stem+"<>"] = true
		c.list.Errorf(o.Span, "the register '%s' is not declared%s", short, hint)
	case name[0] == '%':
		c.unknownf(o.Span, "'%s' is neither a declared register nor a special one%s", short, hint)
	default:
		c.list.Errorf(o.Span, "'%s' is not declared%s", short, hint)
	}
}

func (c *checker) closest(word string, candidates iter.Seq[string]) string {
	if !c.list.WantsHints() {
		return ""
	}
	return spelling.Closest(word, candidates)
}

func (c *checker) line(v *syntax.Variable) int { return c.module.Source.Line(v.NameSpan.Start) }

func whyUnseen(v *syntax.Variable, use *syntax.Operand) string {
	if v.NameSpan.Start > use.Span.Start {
		return "after this use; move the declaration up"
	}
	return "inside braces that have closed by here"
}

// spend counts one comparison, and reports whether hints are still worth their time.
func (c *checker) spend() bool {
	c.guessWork--
	return c.guessWork > 0
}

func (c *checker) variables() iter.Seq[*syntax.Variable] {
	lists := [][]*syntax.Variable{c.module.Variables}
	if f := c.function; f != nil {
		lists = slices.Insert(lists, 0, f.Locals, f.Params, f.Returns)
	}
	return func(yield func(*syntax.Variable) bool) {
		for _, list := range lists {
			for _, v := range list {
				if !c.spend() || !yield(v) {
					return
				}
			}
		}
	}
}

func (c *checker) labels() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, label := range c.function.Labels {
			if !c.spend() || !yield(label.Name) {
				return
			}
		}
	}
}

// names yields whatever an operand could have meant; a range offers its member with the given number.
func (c *checker) names(number string) iter.Seq[string] {
	return func(yield func(string) bool) {
		n, err := strconv.ParseInt(number, 10, 64)
		for v := range c.variables() {
			if !v.IsRange && !yield(v.Name) || v.IsRange && err == nil && n < v.Range && !yield(v.Name+number) {
				return
			}
		}
		for _, f := range c.module.Functions {
			if !c.spend() || !yield(f.Name) {
				return
			}
		}
		slices.Values(special.Names())(yield)
	}
}
