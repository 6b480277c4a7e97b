package analysis

// A generic load names no state space, and a pointer no array. Both can usually be had by following the address
// back through additions and copies to the one variable or parameter that it started from. Where two paths
// bring different starts, or the start was itself loaded, the answer is "unknown" rather than a guess.

import (
	"cmp"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// Root is where an address started. The zero root is a plain number or an unknown pointer.
type Root struct {
	Variable *syntax.Variable
	Space    syntax.Space
}

// AddressVariable returns the variable that the instruction's first [address] names, or nil.
func AddressVariable(in *ir.Instruction) *syntax.Variable {
	if address := AddressOperand(in); address != nil {
		return address.Var
	}
	return nil
}

// AddressOperand returns the instruction's first [address], or nil.
func AddressOperand(in *ir.Instruction) *syntax.Operand {
	for k := range in.Operands {
		if in.Operands[k].Kind == syntax.Address {
			return &in.Operands[k]
		}
	}
	return nil
}

// RootOf returns the root of an operand of the instruction of head.
func (f *Function) RootOf(head int32, o *syntax.Operand) Root {
	if o.Kind == syntax.Symbol || o.Kind == syntax.Address && o.Base == syntax.Symbol {
		return Root{o.Var, o.Var.Space}
	}
	if v := f.Read(head, o); v != none {
		return f.RootOfValue(v)
	}
	return Root{}
}

// RootOfValue returns the root of a value.
func (f *Function) RootOfValue(v int32) Root {
	if f.roots == nil {
		f.findRoots()
	}
	return f.roots[v]
}

// findRoots first trusts what enters each loop, then withdraws the roots that a back edge contradicts.
func (f *Function) findRoots() {
	f.roots = make([]Root, len(f.Values))
	var work []int32
	for v := range int32(len(f.Values)) {
		f.roots[v] = f.deriveRoot(v, v)
		if f.Values[v].Kind == ir.PhiValue {
			work = append(work, v)
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		if old := f.roots[v]; old != (Root{}) {
			f.roots[v] = meetRoots(old, f.deriveRoot(v, int32(len(f.Values))))
			if f.roots[v] != old {
				work = append(work, f.Users[v]...)
			}
		}
	}
}

func meetRoots(a, b Root) Root {
	switch {
	case a == b:
		return a
	case a.Space == b.Space:
		return Root{Space: a.Space}
	}
	return Root{}
}

// deriveRoot works out one value's root from those of its operands that are numbered below limit.
func (f *Function) deriveRoot(v, limit int32) Root {
	val := &f.Values[v]
	if val.Kind == ir.PhiValue {
		var r Root
		first := true
		for _, arg := range val.Args {
			if arg < limit && first {
				r, first = f.roots[arg], false
			} else if arg < limit {
				r = meetRoots(r, f.roots[arg])
			}
		}
		return r
	}
	if val.Kind != ir.HeadValue || val.Reg == none || len(f.Code[val.Instr].Operands) < 2 {
		return Root{}
	}
	in := &f.Code[val.Instr]
	first, last := f.RootOf(v, &in.Operands[1]), f.RootOf(v, &in.Operands[len(in.Operands)-1])
	switch in.Op {
	case op.Ld:
		if in.Space == syntax.Param && f.Entry && in.Type().Bits() == max(f.Module.AddressSize, 32) && slices.Contains(f.Params, first.Variable) {
			return Root{first.Variable, cmp.Or(first.Variable.PointerSpace, syntax.Global)}
		}
	case op.Cvta:
		return Root{first.Variable, in.Space}
	case op.Mov, op.Cvt, op.Sub:
		return first
	case op.Mad:
		return last
	case op.Bfi:
		return f.RootOf(v, &in.Operands[min(2, len(in.Operands)-1)])
	case op.Selp:
		return meetRoots(first, f.RootOf(v, &in.Operands[min(2, len(in.Operands)-1)]))
	case op.Add, op.Or:
		// A 64-bit parameter may be a mere offset, so a variable outranks it.
		if first == (Root{}) || last != (Root{}) && last.Space != syntax.Global {
			return last
		}
		return first
	}
	return Root{}
}
