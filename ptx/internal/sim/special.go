package sim

import (
	"strings"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// The device that special registers describe, and whose room for blocks the scheduler keeps to.
const (
	multiprocessors = 132
	warpsPerSM      = 64
	blocksPerSM     = 32
)

// axisOf returns the index that a selector such as "y" stands for; 3 is the unused .w.
func axisOf(selector string) int {
	return max(strings.Index("xyzw", selector), strings.Index("rgba", selector), 0)
}

func component(v [3]uint32, axis int) uint64 {
	if axis >= len(v) {
		return 0
	}
	return uint64(v[axis])
}

func (k *Launch) totalShared() uint64 {
	return integer.RoundUp(uint64(k.staticShared+k.DynamicShared), 128)
}

// clock counts time in executed instructions, so that a run stays repeatable.
func (x *Exec) clock() uint64 {
	x.needOrder()
	return uint64(x.steps) + x.Device.skippedBy(x.steps)
}

// warpSpecial returns how to read a special register that is the same across a warp, or nil.
func warpSpecial(name string, axis int) func(x *Exec) uint64 {
	always := func(value uint64) func(*Exec) uint64 { return func(*Exec) uint64 { return value } }
	switch name {
	case "%ntid":
		return func(x *Exec) uint64 { return component(x.Launch.Block, axis) }
	case "%nctaid":
		return func(x *Exec) uint64 { return component(x.Launch.Grid, axis) }
	case "%nclusterid":
		return func(x *Exec) uint64 { return component(x.Launch.clusterGrid, axis) }
	case "%cluster_nctaid":
		return func(x *Exec) uint64 { return component(x.Launch.Cluster, axis) }
	case "%cluster_nctarank":
		return func(x *Exec) uint64 { return uint64(volume(x.Launch.Cluster)) }
	case "%is_explicit_cluster":
		return func(x *Exec) uint64 { return uint64(bit(x.Launch.ExplicitCluster)) }
	case "%nwarpid":
		return always(warpsPerSM)
	case "%nsmid":
		return always(multiprocessors)
	case "%gridid":
		return func(x *Exec) uint64 { return uint64(x.Launch.Index + 1) }
	case "%dynamic_smem_size":
		return func(x *Exec) uint64 { return uint64(x.Launch.DynamicShared) }
	case "%total_smem_size":
		return func(x *Exec) uint64 { return x.Launch.totalShared() }
	case "%aggr_smem_size":
		return func(x *Exec) uint64 { return uint64(x.Launch.staticShared+x.Launch.DynamicShared) + firstShared }
	case "%reserved_smem_offset_end", "%reserved_smem_offset_cap":
		return always(firstShared)
	case "%envreg1":
		return func(x *Exec) uint64 { return x.Launch.gridWorkspace >> 32 }
	case "%envreg2":
		return func(x *Exec) uint64 { return x.Launch.gridWorkspace & AllLanes }
	case "%ctaid":
		return func(x *Exec) uint64 { return component(x.Block.ID, axis) }
	case "%clusterid":
		return func(x *Exec) uint64 { return component(x.Block.Cluster.ID, axis) }
	case "%cluster_ctaid":
		return func(x *Exec) uint64 { return component(Unflatten(int64(x.Block.Rank), x.Launch.Cluster), axis) }
	case "%cluster_ctarank":
		return func(x *Exec) uint64 { return uint64(x.Block.Rank) }
	case "%warpid":
		return func(x *Exec) uint64 { return uint64(x.Warp.Index) }
	case "%smid":
		return func(x *Exec) uint64 { return uint64(x.Block.Index % multiprocessors) }
	case "%clock64", "%globaltimer":
		return func(x *Exec) uint64 { return x.clock() }
	case "%clock", "%globaltimer_lo":
		return func(x *Exec) uint64 { return x.clock() & AllLanes }
	case "%clock_hi", "%globaltimer_hi":
		return func(x *Exec) uint64 { return x.clock() >> 32 }
	}
	for _, prefix := range []string{"%envreg", "%pm", "%reserved_smem_offset", "%current_graph_exec"} {
		if strings.HasPrefix(name, prefix) {
			return always(0)
		}
	}
	return nil
}

// laneValue returns the value in one lane of a special register that depends on nothing else.
func laneValue(name string, lane uint32) (uint32, bool) {
	own := uint32(1) << lane
	switch name {
	case "%laneid":
		return lane, true
	case "%lanemask_eq":
		return own, true
	case "%lanemask_lt":
		return own - 1, true
	case "%lanemask_le":
		return own | (own - 1), true
	case "%lanemask_gt":
		return ^(own | (own - 1)), true
	case "%lanemask_ge":
		return -own, true
	}
	return 0, false
}

// laneSpecial lowers a special register that differs from lane to lane.
func (l *Lowering) laneSpecial(o *syntax.Operand, t syntax.Type) Value {
	if axis := axisOf(o.Selector); o.Name == "%tid" {
		return l.computed(t, func(x *Exec, row packed) { row.copy(packedOf(&x.Warp.threads.Rows[axis]), AllLanes) })
	}
	if _, known := laneValue(o.Name, 0); !known {
		l.Refusef("the simulator lacks the special register %s", o.Name)
	}
	v := l.staticRow(t)
	l.fn.constants = append(l.fn.constants, constant{v, func(_ *Launch, row packed) {
		for lane := range WarpSize {
			value, _ := laneValue(o.Name, uint32(lane))
			row.set(lane, uint64(value))
		}
	}})
	return v
}
