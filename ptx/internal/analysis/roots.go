package analysis

// A generic load names no state space, and a pointer no array. Both can usually be had by following the address
// back through additions and copies to the one variable or parameter that it started from. Where two paths
// bring different starts, or the start was itself loaded, the answer is "unknown" rather than a guess.

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// root is where an address started. The zero root is a plain number or an unknown pointer.
type root struct {
	variable *syntax.Variable
	space    syntax.Space
}

// addressOperand returns the instruction's first [address], or nil.
func addressOperand(in *syntax.Instruction) *syntax.Operand {
	for k := range in.Operands {
		if in.Operands[k].Kind == syntax.Address {
			return &in.Operands[k]
		}
	}
	return nil
}

func (f *Function) root(head int32, o *syntax.Operand) root {
	if o.Kind == syntax.Symbol || o.Kind == syntax.Address && o.Base == syntax.Symbol {
		return root{o.Var, o.Var.Space}
	}
	if v := f.read(head, o); v != none {
		return f.rootOfValue(v)
	}
	return root{}
}

func (f *Function) rootOfValue(v int32) root {
	if f.roots == nil {
		f.findRoots()
	}
	return f.roots[v]
}

// findRoots first trusts what enters each loop, then withdraws the roots that a back edge contradicts.
func (f *Function) findRoots() {
	f.roots = make([]root, len(f.values))
	var work []int32
	for v := range int32(len(f.values)) {
		if f.roots[v] = f.rootOf(v, v); f.values[v].kind == phiValue {
			work = append(work, v)
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		if old := f.roots[v]; old != (root{}) {
			if f.roots[v] = meetRoots(old, f.rootOf(v, int32(len(f.values)))); f.roots[v] != old {
				work = append(work, f.users[v]...)
			}
		}
	}
}

func meetRoots(a, b root) root {
	switch {
	case a == b:
		return a
	case a.space == b.space:
		return root{space: a.space}
	}
	return root{}
}

// rootOf works out one value's root from those of its operands that are numbered below limit.
func (f *Function) rootOf(v, limit int32) root {
	val := &f.values[v]
	if val.kind == phiValue {
		var r root
		first := true
		for _, arg := range val.args {
			if arg < limit && first {
				r, first = f.roots[arg], false
			} else if arg < limit {
				r = meetRoots(r, f.roots[arg])
			}
		}
		return r
	}
	if val.kind != headValue || val.reg == none || len(f.code[val.instr].Operands) < 2 {
		return root{}
	}
	in := &f.code[val.instr]
	first, last := f.root(v, &in.Operands[1]), f.root(v, &in.Operands[len(in.Operands)-1])
	switch in.Op {
	case "ld":
		if in.Space() == syntax.Param && f.fn.Entry && in.Type().Bits() == max(f.module.AddressSize, 32) && slices.Contains(f.fn.Params, first.variable) {
			return root{first.variable, syntax.Global}
		}
	case "cvta":
		return root{first.variable, in.Space()}
	case "mov", "cvt", "sub":
		return first
	case "mad":
		return last
	case "selp":
		return meetRoots(first, f.root(v, &in.Operands[min(2, len(in.Operands)-1)]))
	case "add", "or":
		// A 64-bit parameter may be a mere offset, so a variable outranks it.
		if first == (root{}) || last != (root{}) && last.space != syntax.Global {
			return last
		}
		return first
	}
	return root{}
}
