// Package special lists PTX's read-only special registers.
package special

import (
	"fmt"
	"maps"
	"slices"
)

// Register describes one special register.
type Register struct {
	Bits    int  // 1 for a predicate
	Vector  bool // read as .x, .y or .z
	Version int  // first PTX version, as major*10 + minor
	SM      int  // first architecture
}

var registers = func() map[string]Register {
	all := map[string]Register{}
	add := func(r Register, names ...string) {
		for _, name := range names {
			all["%"+name] = r
		}
	}
	numbered := func(r Register, format string, from, to int) {
		for i := from; i <= to; i++ {
			add(r, fmt.Sprintf(format, i))
		}
	}
	add(Register{32, true, 10, 10}, "tid", "ntid", "ctaid", "nctaid")
	add(Register{32, false, 10, 10}, "clock")
	add(Register{64, false, 10, 10}, "gridid")
	add(Register{32, false, 13, 10}, "laneid", "warpid", "smid")
	add(Register{32, false, 20, 20}, "nwarpid", "nsmid", "lanemask_eq", "lanemask_le", "lanemask_lt", "lanemask_ge", "lanemask_gt")
	add(Register{64, false, 20, 20}, "clock64")
	add(Register{32, false, 50, 20}, "clock_hi")
	add(Register{64, false, 31, 30}, "globaltimer")
	add(Register{32, false, 31, 30}, "globaltimer_lo", "globaltimer_hi")
	add(Register{32, false, 41, 20}, "total_smem_size", "dynamic_smem_size")
	add(Register{32, false, 76, 80}, "reserved_smem_offset_begin", "reserved_smem_offset_end", "reserved_smem_offset_cap",
		"reserved_smem_offset_0", "reserved_smem_offset_1")
	add(Register{32, true, 78, 90}, "clusterid", "nclusterid", "cluster_ctaid", "cluster_nctaid")
	add(Register{32, false, 78, 90}, "cluster_ctarank", "cluster_nctarank")
	add(Register{1, false, 78, 90}, "is_explicit_cluster")
	add(Register{64, false, 80, 50}, "current_graph_exec")
	add(Register{32, false, 81, 90}, "aggr_smem_size")
	numbered(Register{32, false, 13, 10}, "pm%d", 0, 3)
	numbered(Register{32, false, 30, 20}, "pm%d", 4, 7)
	numbered(Register{64, false, 40, 50}, "pm%d_64", 0, 7)
	numbered(Register{32, false, 21, 10}, "envreg%d", 0, 31)
	return all
}()

// Lookup returns the register of a name such as "%tid".
func Lookup(name string) (Register, bool) {
	r, ok := registers[name]
	return r, ok
}

// Names returns every special register's name, sorted.
func Names() []string { return slices.Sorted(maps.Keys(registers)) }
