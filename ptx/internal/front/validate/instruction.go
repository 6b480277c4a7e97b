package validate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
)

var guardOperand = isa.Operand{Name: "guard", Types: []syntax.Type{syntax.Pred}}

func (c *checker) instruction(in *syntax.Instruction) {
	r := &c.rules[in.ID]
	if in.Guard != nil && c.allDeclared(in.Guard, false) && (in.Guard.Kind != syntax.Reg || c.value(in, in.Guard, &guardOperand, false) != nil) {
		c.list.Errorf(in.Guard.Span, "a guard must be a .pred register, and %s is %s", c.quote(in.Guard.Span), describe(in.Guard))
	}
	switch {
	case r.options == nil:
		c.unknownMnemonic(in, r)
		return
	case r.Flags.Has(isa.Calls):
		c.call(in)
		return
	}
	var first *problem
	for i := range r.options {
		option := &r.options[i]
		if len(option.Operands) != len(in.Operands) {
			continue
		}
		p := c.operands(in, option, r)
		if p == nil {
			c.fitted(in, option)
			return
		}
		if first == nil || p.span.Start > first.span.Start {
			first = p
		}
	}
	declared := true
	for i := range in.Operands {
		declared = c.allDeclared(&in.Operands[i], r.Flags.Has(isa.Branches)) && declared
	}
	if first == nil {
		first = wrongCount(in, r.options)
	} else if !declared {
		return
	}
	c.unknownf(first.span, "%s", first.message)
}

func (c *checker) fitted(in *syntax.Instruction, option *option) {
	switch {
	case option.lack != "":
		c.reportOnce(mnemonicSpan(in), option.lack)
	case option.Ignored != "":
		c.list.Addf(diagnostic.Warning, mnemonicSpan(in), "'.%s' is one modifier too many; ptxas lets it pass, but it means nothing here", syntax.Shorten(option.Ignored))
	}
	c.unusual(in)
}

// mnemonicSpan stays inside the instruction even if spaces stood between its modifiers.
func mnemonicSpan(in *syntax.Instruction) syntax.Span {
	span := in.MnemonicSpan()
	span.End = min(span.End, in.Span.End)
	return span
}

func (c *checker) unknownMnemonic(in *syntax.Instruction, r *rule) {
	if r.wrong == nil {
		r.wrong = c.explain(in.Mnemonic)
	}
	c.unknownf(syntax.Span{Start: in.MnemonicAt + r.wrong.span.Start, End: in.MnemonicAt + r.wrong.span.End}, "%s", r.wrong.message)
}

func (c *checker) operands(in *syntax.Instruction, option *option, r *rule) *problem {
	for i := range in.Operands {
		o, want := &in.Operands[i], &option.Operands[i]
		if isPlainRegister(o) && want.Shape == isa.Value && want.Count == 0 && want.Selector == nil &&
			want.Leeway&(isa.OnlyConstant|isa.MustPair) == 0 && want.Name != "" && holds(o.Var.Type, want.Types[0]) {
			continue
		}
		if p := c.operand(in, o, want, r.Access(in, i)&isa.Write != 0); p != nil {
			return p
		}
	}
	return nil
}

func isPlainRegister(o *syntax.Operand) bool {
	return o.Kind == syntax.Reg && !o.Not && !o.Minus && o.Value == 0 && o.Selector == "" && o.Var.Vector == 0
}

func wrongCount(in *syntax.Instruction, options []option) *problem {
	var counts []string
	nearest := options[0].Operands
	distance := func(operands []isa.Operand) int {
		return max(len(operands)-len(in.Operands), len(in.Operands)-len(operands))
	}
	for _, o := range options {
		if count := strconv.Itoa(len(o.Operands)); !slices.Contains(counts, count) {
			counts = append(counts, count)
		}
		if distance(o.Operands) < distance(nearest) {
			nearest = o.Operands
		}
	}
	span := in.Span
	if len(in.Operands) > len(nearest) {
		span = syntax.Span{Start: in.Operands[len(nearest)].Span.Start, End: in.Operands[len(in.Operands)-1].Span.End}
	}
	noun := " operands"
	if slices.Equal(counts, []string{"1"}) {
		noun = " operand"
	}
	return problemf(span, "%s takes %s, not %d: %s", in.Text, oneOf("", counts)+noun, len(in.Operands),
		strings.TrimSpace(in.Text+" "+isa.OperandsText(nearest)))
}

// unusual holds the rules that tie operands to one another or to the function, which the table cannot say.
func (c *checker) unusual(in *syntax.Instruction) {
	switch in.Op {
	case "ld", "st":
		c.memoryAccess(in)
	case "bar", "barrier":
		index := 1
		if in.Has("red") {
			index = 2
		}
		if index < len(in.Operands) && (index == 1 || len(in.Operands) == 4) {
			if threads := &in.Operands[index]; threads.Kind == syntax.Int && threads.Value%32 != 0 {
				c.list.Errorf(threads.Span, "a barrier counts whole warps, so its number of threads must be a multiple of 32")
			}
		}
	case "cvta":
		if in.Type() == syntax.U32 && c.module.AddressSize == 64 && c.version != 0 {
			c.list.Addf(diagnostic.Warning, mnemonicSpan(in), "a generic address has 64 bits in this module; write .u64, with 64-bit registers")
		}
	case "cp":
		if args := in.Operands; in.OneOf("ca", "cg") != "" && len(args) > 3 && args[3].Kind == syntax.Int && args[3].Value > args[2].Value &&
			(len(args) > 4 || !in.Has("L2::cache_hint")) {
			c.list.Errorf(args[3].Span, "the copy cannot read more than the %d bytes that it writes", args[2].Value)
		}
	case "setmaxnreg":
		if in.Operands[0].Value%8 != 0 {
			c.list.Errorf(in.Operands[0].Span, "the number of registers must be a multiple of 8")
		}
	}
}

func (c *checker) memoryAccess(in *syntax.Instruction) {
	if data := max(len(in.Operands[0].Items), len(in.Operands[1].Items)); data > 1 {
		bits, space := data*in.Type().Bits(), in.Space()
		if bits > 256 || bits > 128 && (space != syntax.Global && space != syntax.Generic || in.Type() == syntax.B128) {
			c.unknownf(mnemonicSpan(in), "%s would move %d bits at once; the most is 128, or 256 in global memory", in.Text, bits)
		}
	}
	address := &in.Operands[0]
	if in.Op == "ld" {
		address = &in.Operands[1]
	}
	switch v := address.Var; {
	case v == nil || v.Space != syntax.Param || v.Inferred:
	case isAmong(v, c.function.Params):
		if in.Op == "st" {
			c.list.Errorf(address.Span, "'%s' is an input of this function and cannot be written", syntax.Shorten(v.Name))
		}
	case isAmong(v, c.function.Returns):
		if in.Op == "ld" {
			c.list.Errorf(address.Span, "'%s' is a result of this function and cannot be read", syntax.Shorten(v.Name))
		}
	case in.Guard != nil:
		c.list.Errorf(in.Guard.Span, "the loads and stores around a call cannot have a guard; branch around the whole call")
	}
}

// isAmong relies on a list's variables standing together in the text.
func isAmong(v *syntax.Variable, list []*syntax.Variable) bool {
	return len(list) > 0 && !v.Inferred && list[0].NameSpan.Start <= v.NameSpan.Start && v.NameSpan.Start <= list[len(list)-1].NameSpan.Start
}
