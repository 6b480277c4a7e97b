package diff

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/ir"
)

// values groups the writes of a register that can reach one read. Two functions whose registers fall
// into the same groups compute the same, however the registers are numbered or reused.
type values struct {
	fn  *ir.Function
	ssa *ir.SSA
	// joined leads from a value to another of its group, and from the group's last to itself.
	joined []int32
	first  map[int32]mention
}

func newValues(fn *ir.Function) *values {
	v := &values{fn: fn, ssa: fn.SSA(), first: map[int32]mention{}}
	if v.ssa == nil {
		return v
	}
	for i := range v.ssa.Values {
		v.joined = append(v.joined, int32(i))
	}
	for i, value := range v.ssa.Values {
		for k, arg := range value.Args {
			if arg != ir.None && (value.Kind == ir.PhiValue || value.Kind == ir.MergeValue && k > 0) {
				v.joined[v.group(arg)] = v.group(int32(i))
			}
		}
	}
	return v
}

func (v *values) group(value int32) int32 {
	for v.joined[value] != value {
		v.joined[value] = v.joined[v.joined[value]]
		value = v.joined[value]
	}
	return value
}

// mentions returns the first mention of each register's group in instruction i, which is listed as a statement.
func (v *values) mentions(i int32, statement int) (found []mention) {
	in := &v.fn.Code[i]
	var held []int32
	if v.ssa != nil && v.ssa.Head[i] != ir.None {
		held = slices.Concat(v.ssa.Values[v.ssa.Head[i]].Args[:len(in.Uses)], v.ssa.Results(i))
	}
	for n, register := range slices.Concat(in.Uses, in.Defs) {
		group := -1 - register // where no values are known, each register is a group
		if held != nil && (register == v.fn.Carry() || v.fn.Registers[register].Decl.Vector == 0) {
			group = v.group(held[n])
		}
		if _, seen := v.first[group]; !seen {
			v.first[group] = mention{statement, n}
		}
		found = append(found, v.first[group])
	}
	return found
}
