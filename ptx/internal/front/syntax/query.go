package syntax

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

func (v Version) String() string { return fmt.Sprintf("%d.%d", v/10, v%10) }

// Arch returns the module's architecture as written, such as "sm_90a", or "" if it names none.
func (m *Module) Arch() string {
	for _, target := range m.Targets {
		if strings.HasPrefix(target, "sm_") || strings.HasPrefix(target, "compute_") {
			return target
		}
	}
	return ""
}

// SM returns the number in the module's architecture, or zero.
func (m *Module) SM() int {
	_, digits, _ := strings.Cut(m.Arch(), "_")
	n, _ := strconv.Atoi(strings.TrimRight(digits, "af"))
	return n
}

// Function returns the function of that name, or nil.
func (m *Module) Function(name string) *Function {
	for _, f := range m.Functions {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// Directive returns the function's directive of that name, such as "reqntid", or nil.
func (f *Function) Directive(name string) *Directive {
	for _, d := range f.Directives {
		if d.Name == name {
			return d
		}
	}
	return nil
}

// ElementSize returns the bytes of one array element, or of the whole variable if it is no array.
func (v *Variable) ElementSize() int64 { return int64(v.Type.Bytes() * max(v.Vector, 1)) }

// Size returns the variable's bytes, saturating at math.MaxInt64.
func (v *Variable) Size() int64 {
	size := v.ElementSize()
	for _, n := range v.Dims {
		if n > 0 && size > math.MaxInt64/n {
			return math.MaxInt64
		}
		size *= n
	}
	return size
}

// Alignment returns the declared alignment, or else the natural one.
func (v *Variable) Alignment() int64 {
	if v.Align > 0 {
		return v.Align
	}
	return max(v.ElementSize(), 1)
}

// NewMnemonic splits a text such as "add.rn.f32".
func NewMnemonic(text string) *Mnemonic {
	parts := strings.Split(text, ".")
	m := &Mnemonic{Text: text, Op: parts[0], Modifiers: parts[1:]}
	for _, modifier := range m.Modifiers {
		if t := TypeNamed(modifier); t != NoType {
			m.Types = append(m.Types, t)
		}
	}
	// ptxas passes over a .pred that strays beside another type.
	if i := slices.Index(m.Types, Pred); i >= 0 && len(m.Types) > 1 && m.Op != "clusterlaunchcontrol" {
		m.Types = slices.Delete(m.Types, i, i+1)
	}
	return m
}

// Has reports whether the mnemonic carries a modifier.
func (m *Mnemonic) Has(modifier string) bool { return slices.Contains(m.Modifiers, modifier) }

// OneOf returns the first of the mnemonic's modifiers that is among choices, or "".
func (m *Mnemonic) OneOf(choices ...string) string {
	for _, modifier := range m.Modifiers {
		if slices.Contains(choices, modifier) {
			return modifier
		}
	}
	return ""
}

// Type returns the mnemonic's first type, or NoType.
func (m *Mnemonic) Type() Type {
	if len(m.Types) == 0 {
		return NoType
	}
	return m.Types[0]
}

// Space returns the first state space that the mnemonic names, or Generic.
func (m *Mnemonic) Space() Space {
	for _, modifier := range m.Modifiers {
		if space := SpaceNamed(modifier); space != Generic {
			return space
		}
	}
	return Generic
}

// VectorLength returns the N of a .vN modifier, or 1.
func (m *Mnemonic) VectorLength() int {
	if v := m.OneOf("v2", "v4", "v8"); v != "" {
		return int(v[1] - '0')
	}
	return 1
}

// MnemonicSpan returns where the opcode and its modifiers stand.
func (in *Instruction) MnemonicSpan() Span {
	return Span{Start: in.MnemonicAt, End: in.MnemonicAt + int32(len(in.Text))}
}

// UsesRegister reports whether Reg is meaningful: the operand is a register, or an address based on one.
func (o *Operand) UsesRegister() bool { return o.Kind == Reg || o.Kind == Address && o.Base == Reg }

// Walk calls visit for the operand and for each one nested in it.
func (o *Operand) Walk(visit func(*Operand)) {
	visit(o)
	for i := range o.Items {
		o.Items[i].Walk(visit)
	}
}

// CallSite is a call instruction taken apart.
type CallSite struct {
	Returns, Args []Operand
	Target        *Operand // FuncRef, Reg or Undeclared; nil if the call is malformed
	Signature     *Operand // an indirect call's prototype or list of targets, or nil
}

// CallSite takes the operands of a call instruction apart.
func (in *Instruction) CallSite() CallSite {
	var site CallSite
	for i := range in.Operands {
		switch operand := &in.Operands[i]; {
		case operand.Kind == List && site.Target == nil:
			site.Returns = operand.Items
		case operand.Kind == List:
			site.Args = operand.Items
		case site.Target == nil:
			site.Target = operand
		default:
			site.Signature = operand
		}
	}
	return site
}
