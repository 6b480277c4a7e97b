package validate

import (
	"math"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// inferredArrayBytes is the size given to a variable whose address is taken, since its extent cannot be seen.
const inferredArrayBytes = 16 << 10

// unknown gathers what a fragment's uses of one undeclared name tell about it.
type unknown struct {
	name string
	uses []*syntax.Operand

	label, called, passed bool
	computed              bool // stands where only a register can
	addressTaken, stored  bool

	exact    syntax.Type // from the first use that fixes the width
	widest   syntax.Type // of the uses that allow a wider register
	notFloat bool
	space    syntax.Space
	accessed syntax.Type // of the first load or store
	extent   int64       // bytes that loads and stores reach
}

type gatherer struct {
	byName    map[string]*unknown
	inOrder   []*unknown
	addressIn map[string]*unknown // by the register that was given the name's address
}

func (c *completer) gather(f *syntax.Function) []*unknown {
	g := gatherer{byName: map[string]*unknown{}, addressIn: map[string]*unknown{}}
	for i := range f.Code {
		in, r := &f.Code[i], &c.rules[f.Code[i].ID]
		if in.Guard != nil {
			g.note(in, in.Guard, &guardOperand)
		}
		for j := range in.Operands {
			g.note(in, &in.Operands[j], wantedAt(in, r, j))
		}
		g.followAddress(in)
	}
	for _, label := range f.Labels {
		if d := label.Directive; d != nil && d.Name == "branchtargets" {
			for i := range d.Args {
				g.note(nil, &d.Args[i], &isa.Operand{Shape: isa.Label})
			}
		}
	}
	return g.inOrder
}

var anyOperand = isa.Operand{Types: []syntax.Type{syntax.NoType}}

func wantedAt(in *syntax.Instruction, r *rule, index int) *isa.Operand {
	if r.Flags.Has(isa.Calls) {
		return &isa.Operand{Shape: isa.CallList}
	}
	want := &anyOperand
	for i := len(r.options) - 1; i >= 0; i-- {
		if operands := r.options[i].Operands; len(operands) == len(in.Operands) &&
			(want == &anyOperand || (operands[index].Count > 0) == (in.Operands[index].Kind == syntax.Vector)) {
			want = &operands[index]
		}
	}
	return want
}

func (g *gatherer) note(in *syntax.Instruction, o *syntax.Operand, want *isa.Operand) {
	for i := range o.Items {
		g.note(in, &o.Items[i], partOf(o, i, want))
	}
	if !isUndeclared(o) {
		return
	}
	u := g.byName[o.Name]
	if u == nil {
		u = &unknown{name: o.Name}
		g.byName[o.Name], g.inOrder = u, append(g.inOrder, u)
	}
	u.uses = append(u.uses, o)
	switch {
	case want.Shape == isa.Label || want.Shape == isa.LabelList:
		u.label = true
	case want.Shape == isa.CallList && o == in.CallSite().Target:
		u.called = true
	case want.Shape == isa.CallList:
		u.passed, u.space = true, syntax.Param
	case o.Kind == syntax.Address:
		u.noteAccess(in, o, want)
	case want.Shape == isa.Value:
		u.noteValue(in, want)
	}
}

// partOf describes item i of an operand that has several.
func partOf(o *syntax.Operand, i int, want *isa.Operand) *isa.Operand {
	part := *want
	switch {
	case o.Kind == syntax.Pair && i == 1:
		return &guardOperand
	case o.Kind == syntax.Tuple && i < len(o.Items)-1:
		return &handleOperand
	case o.Kind == syntax.Tuple && want.Shape == isa.Tuple:
		part.Shape = isa.Value
	case o.Kind == syntax.Vector && want.Leeway.Has(isa.MayPack):
		part.Types, part.Leeway = []syntax.Type{bitsType(want.Types[0].Bits() / len(o.Items))}, 0
	case o.Kind != syntax.Vector && o.Kind != syntax.Pair && o.Kind != syntax.List:
		return &anyOperand
	}
	return &part
}

func (u *unknown) noteAccess(in *syntax.Instruction, o *syntax.Operand, want *isa.Operand) {
	if u.space == syntax.Generic {
		u.space = want.Space
	}
	if u.accessed == syntax.NoType {
		u.accessed = in.Type()
	}
	u.stored, u.notFloat = u.stored || in.Op == "st", true
	u.extent = max(u.extent, int64(min(o.Value, math.MaxInt32))+int64(in.VectorLength()*in.Type().Bytes()))
}

func (u *unknown) noteValue(in *syntax.Instruction, want *isa.Operand) {
	t := want.Types[0]
	if want.Leeway.Has(isa.MayBeSymbol) && t.Bits() >= 32 {
		u.addressTaken = true
		if u.space == syntax.Generic {
			u.space = in.Space()
		}
	} else {
		u.computed = true
	}
	u.notFloat = u.notFloat || t != syntax.F32 && t != syntax.F64 && t.Class() != syntax.Bits
	if want.Leeway.Has(isa.MayBeWider) || len(want.Types) > 1 {
		if t.Bits() > u.widest.Bits() {
			u.widest = t
		}
	} else if u.exact == syntax.NoType || u.exact.Class() == syntax.Bits && t.Bits() == u.exact.Bits() {
		u.exact = t
	}
}

// followAddress learns a variable's state space from what is later done with its address.
func (g *gatherer) followAddress(in *syntax.Instruction) {
	var source *unknown
	for i := range in.Operands {
		o := &in.Operands[i]
		if u := g.addressIn[o.Name]; u != nil && (o.Kind == syntax.Address || in.Op == "cvta" && i > 0) && u.space == syntax.Generic {
			u.space = in.Space()
		} else if i > 0 && u != nil {
			source = u
		} else if u := g.byName[o.Name]; i > 0 && u != nil && u.addressTaken && !u.isRegister() {
			source = u
		}
	}
	if source != nil && (in.Op == "mov" || in.Op == "add" || in.Op == "mad" || in.Op == "cvt") && in.Operands[0].Name != "" {
		g.addressIn[in.Operands[0].Name] = source
	}
}

// isRegister goes by the percent sign or, in hand-written code, by use and by a name as short as r1.
func (u *unknown) isRegister() bool {
	return u.name[0] == '%' || u.computed || !u.called && u.space != syntax.Param && len(strings.TrimRight(u.name, "0123456789")) <= 2
}

// conventionalBits is what compilers mean by their registers' names.
var conventionalBits = map[string]int{"p": 1, "rs": 16, "h": 16, "r": 32, "f": 32, "rd": 64, "rl": 64, "fd": 64}

func (u *unknown) register() *syntax.Variable {
	t, bits := u.exact, u.exact.Bits()
	if t == syntax.NoType {
		t = u.widest
		bits = max(t.Bits(), conventionalBits[strings.Trim(u.name, "%0123456789")])
	}
	if bits == 0 && u.space == syntax.Shared {
		bits = 32
	} else if bits == 0 {
		bits = 64
	}
	if u.notFloat || t.Bits() != bits || t.Class() != syntax.Float {
		t = bitsType(bits)
	}
	return u.declare(syntax.RegSpace, t)
}

func (u *unknown) variable() *syntax.Variable {
	space := u.space
	switch {
	case space != syntax.Generic:
	case strings.HasPrefix(u.name, "__local_depot"):
		space = syntax.Local
	case u.exact.Bits() == 32:
		space = syntax.Shared
	default:
		space = syntax.Global
	}
	if !u.addressTaken && u.extent > 0 && u.extent == int64(u.accessed.Bytes()) && u.accessed != syntax.Pred {
		return u.declare(space, u.accessed)
	}
	v := u.declare(space, syntax.B8)
	v.Align, v.Dims = 16, []int64{max(u.extent, 8)}
	if u.addressTaken && space != syntax.Param {
		v.Dims[0] = max(u.extent, inferredArrayBytes)
	}
	return v
}

func (u *unknown) declare(space syntax.Space, t syntax.Type) *syntax.Variable {
	first := u.uses[0].Span
	return &syntax.Variable{Span: first, Name: u.name, NameSpan: first, Space: space, Type: t, Inferred: true}
}

// number returns the N of a name such as kernel_param_N, by which parameters are put in order.
func (u *unknown) number() int {
	_, digits, _ := strings.Cut(u.name, "_param_")
	n, _ := strconv.Atoi(digits)
	return n
}

// bind makes every use refer to a declaration.
func (u *unknown) bind(kind syntax.Kind, v *syntax.Variable) *syntax.Variable {
	for _, o := range u.uses {
		if o.Kind == syntax.Address {
			o.Base = kind
		} else {
			o.Kind = kind
		}
		o.Detail = &syntax.Detail{Name: o.Name, Selector: o.Selector, Var: v, Items: o.Items}
	}
	return v
}
