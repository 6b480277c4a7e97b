package tensorview

import (
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// Mbarrier is how far one of the block's mbarriers has got.
type Mbarrier struct {
	Name     string `json:"name"`
	Phase    int64  `json:"phase"`    // how many have completed
	Expected int64  `json:"expected"` // arrivals in each
	Pending  int64  `json:"pending"`  // those that this phase still needs
	Bytes    int64  `json:"bytes"`    // that it still needs; negative if some came before being announced
	Use      string `json:"use"`      // what the current instruction does with it, if anything

	address uint64
}

func listMbarriers(m *sim.Device, block *sim.Block) []Mbarrier {
	list := []Mbarrier{}
	for _, b := range block.Mbarriers() {
		name, offset := arrayAt(m.Allocations(syntax.Shared), b.Address)
		if offset != 0 {
			name = fmt.Sprintf("%s+%d", name, offset)
		}
		list = append(list, Mbarrier{Name: name, Phase: b.Phase, Expected: b.Expected, Pending: b.Pending, Bytes: b.Bytes, address: b.Address})
	}
	return list
}

func (t *trace) useOf(b *Mbarrier) string {
	const size = 8
	if !slices.ContainsFunc(t.touches, func(c touch) bool { return c.block == t.block && c.address == b.address && len(c.data) == size }) {
		return ""
	}
	switch in := t.in; {
	case in.Op.In(op.MbarrierTryWait, op.MbarrierTestWait):
		awaited := t.scalar(&in.Operands[2])
		if !in.Has(mod.Parity) {
			awaited >>= sim.TokenParity
		}
		if awaited&1 == uint64(b.Phase&1) {
			return fmt.Sprintf("waits for phase %d to complete", b.Phase)
		}
		return fmt.Sprintf("passes: it asks for parity %d, and the open phase has parity %d", awaited&1, b.Phase&1)
	case in.Has(mod.MbarrierCompleteTxBytes, mod.CompleteTx):
		return "counts its bytes here"
	case in.Op.In(op.MbarrierArrive, op.MbarrierArriveDrop) && in.Has(mod.ExpectTx):
		return fmt.Sprintf("arrives, and announces %d bytes", t.scalar(&in.Operands[2]))
	case in.Op == op.MbarrierExpectTx:
		return fmt.Sprintf("announces %d bytes", t.scalar(&in.Operands[1]))
	case in.Op == op.MbarrierInit:
		return "sets it up anew"
	case in.Op == op.MbarrierInval:
		return "gives it up"
	}
	return "arrives"
}
