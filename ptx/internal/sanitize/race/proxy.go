package race

import (
	"fmt"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// Bulk copies and tensor cores reach memory through the async proxy. They see an ordinary write only if
// a proxy fence lies on the way from it, in the writer or in any thread that is ordered between the two.

func usesAsyncProxy(f *ir.Form) bool {
	return f.Flags.Has(isa.Async) && (f.Has(mod.Bulk) || f.Root.In(op.Wgmma, op.Tcgen05, op.Clusterlaunchcontrol))
}

// proxyOf returns the layer in which an access must know the ordinary writes before it.
func proxyOf(in *ir.Instruction, a *sim.Access) layer {
	switch {
	case !a.Async || !usesAsyncProxy(in.Form):
		return ordered
	case a.Space == syntax.Generic:
		return tensorMaps
	case a.Owner != nil:
		return asyncShared
	}
	return asyncGlobal
}

func (b *block) proxyFence(w *warp, lanes uint32, in *ir.Instruction, time uint32) {
	var layers []layer
	switch {
	case in.Has(mod.TensormapGeneric) && in.Has(mod.Acquire):
		layers = []layer{tensorMaps}
	case !in.Has(mod.Async, mod.AsyncGeneric):
		return
	case in.Space == syntax.Global:
		layers = []layer{asyncGlobal}
	case in.Space == syntax.Shared || in.Has(mod.AsyncGeneric):
		layers, w.unfenced = []layer{asyncShared}, w.unfenced&^lanes
	default:
		layers, w.unfenced = []layer{asyncShared, asyncGlobal}, w.unfenced&^lanes
	}
	past := b.past(w, lanes, time)
	w.update(lanes, func(v *view) {
		for _, l := range layers {
			v.known = v.known.join(v.known.join(past).only(l))
		}
	})
}

// checkProxy checks an access through a proxy against an earlier ordinary write.
func (v *visitor) checkProxy(word uint64, old *record) {
	lanes := v.view.known.unknown(v.site.proxy, old, old.lanes)
	writer := v.list[old.site].instruction
	switch {
	case lanes == 0:
	case v.new.class.isStore():
		v.log.Remark(v.x.Instruction(), "This copy overwrites what ordinary stores wrote, with no fence.proxy.async between them. "+
			"The manual asks for one, but Triton reuses shared memory in the same way.")
	case writer.Op == op.CpAsync && v.new.class&transient != 0:
		v.copiesExcused = true
		v.log.Remark(v.x.Instruction(), "This product reads what cp.async wrote, with no fence.proxy.async between them. "+
			"The manual asks for one, but Triton and CUTLASS leave it out too.")
	default:
		at, other, a := finding.Now(v.x, sim.FirstLane(v.new.lanes)), v.event(old, sim.FirstLane(lanes)), v.a
		v.log.Report(finding.Race, a.Allocation.Name, at, other, func() string {
			fence := "fence.proxy.async"
			if v.site.proxy == tensorMaps {
				fence = "fence.proxy.tensormap::generic.acquire"
			}
			return fmt.Sprintf("the %s of %s at %s reads %s, which %s writes at %s, and no %s makes that write visible to it",
				v.site.instruction.Op, v.log.Who(at), v.log.Where(at), finding.Element(a.Allocation, int64(max(word*wordBytes, a.Start)-a.Start), other.Instruction),
				v.log.Beside(other, at), v.log.Where(other), fence)
		})
	}
}
