package sim

import (
	"strings"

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

// constantSpecial returns a special register that is the same for every thread.
func (k *Launch) constantSpecial(name, selector string) (uint64, bool) {
	axis := axisOf(selector)
	switch name {
	case "%ntid":
		return component(k.Block, axis), true
	case "%nctaid":
		return component(k.Grid, axis), true
	case "%nclusterid":
		return component(k.clusterGrid, axis), true
	case "%cluster_nctaid":
		return component(k.Cluster, axis), true
	case "%cluster_nctarank":
		return uint64(volume(k.Cluster)), true
	case "%is_explicit_cluster":
		return uint64(bit(k.explicitCluster)), true
	case "%nwarpid":
		return warpsPerSM, true
	case "%nsmid":
		return multiprocessors, true
	case "%gridid":
		return uint64(k.Index + 1), true
	case "%dynamic_smem_size":
		return uint64(k.DynamicShared), true
	case "%total_smem_size", "%aggr_smem_size":
		return alignUp(uint64(k.staticShared+k.DynamicShared), 128), true
	case "%reserved_smem_offset_end", "%reserved_smem_offset_cap":
		return firstShared, true
	case "%envreg1":
		return k.gridWorkspace >> 32, true
	case "%envreg2":
		return k.gridWorkspace & AllLanes, true
	}
	for _, prefix := range []string{"%envreg", "%pm", "%reserved_smem_offset", "%current_graph_exec"} {
		if strings.HasPrefix(name, prefix) {
			return 0, true
		}
	}
	return 0, false
}

// warpSpecial returns how to read a special register that is the same across a warp, or nil.
func warpSpecial(name string, axis int) func(x *Exec) uint64 {
	switch name {
	case "%ctaid":
		return func(x *Exec) uint64 { return component(x.Block.ID, axis) }
	case "%clusterid":
		return func(x *Exec) uint64 { return component(x.Block.Cluster.ID, axis) }
	case "%cluster_ctaid":
		return func(x *Exec) uint64 { return component(Unflatten(int64(x.Block.Rank), x.Device.kernel.Cluster), axis) }
	case "%cluster_ctarank":
		return func(x *Exec) uint64 { return uint64(x.Block.Rank) }
	case "%warpid":
		return func(x *Exec) uint64 { return uint64(x.Warp.Index) }
	case "%smid":
		return func(x *Exec) uint64 { return uint64(x.Block.Index % multiprocessors) }
	// Time is counted in executed instructions, so that a run stays repeatable.
	case "%clock64", "%globaltimer":
		return func(x *Exec) uint64 { return uint64(x.Device.steps) }
	case "%clock", "%globaltimer_lo":
		return func(x *Exec) uint64 { return uint64(uint32(x.Device.steps)) }
	case "%clock_hi", "%globaltimer_hi":
		return func(x *Exec) uint64 { return uint64(x.Device.steps >> 32) }
	}
	return nil
}

// laneSpecial returns the value in one lane of a special register that depends on nothing else.
func laneSpecial(name string, lane uint32) (uint32, bool) {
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

func (l *Lowering) special(o *syntax.Operand) Value {
	axis := axisOf(o.Selector)
	if o.Name == "%tid" {
		rows := l.kernel.threadRows(axis)
		return l.computed(func(x *Exec, row *Row) { *row = rows[x.Warp.Index] })
	}
	if read := warpSpecial(o.Name, axis); read != nil {
		return l.computed(func(x *Exec, row *Row) { fillAll(row, read(x)) })
	}
	row := new(Row)
	for lane := range row {
		value, known := laneSpecial(o.Name, uint32(lane))
		if !known {
			l.Refusef("the simulator lacks the special register %s", o.Name)
		}
		row[lane] = uint64(value)
	}
	return Value{fixed: row}
}

// threadRows returns one component of %tid for each warp of a block.
func (k *Launch) threadRows(axis int) []Row {
	if k.tid[axis] == nil {
		k.tid[axis] = make([]Row, k.WarpsPerBlock())
		for thread := range volume(k.Block) {
			k.tid[axis][thread/WarpSize][thread%WarpSize] = component(Unflatten(thread, k.Block), axis)
		}
	}
	return k.tid[axis]
}
