package isa

import (
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

func TestDescribe(t *testing.T) {
	for _, c := range []struct {
		mnemonic, entry string
		category        Category
		has, lacks      Flags
	}{
		{"add.s32", "add", Integer, 0, SideEffect},
		{"add.rn.f64", "add", Double, 0, Approximate},
		{"div.full.f32", "div", Single, Approximate, 0},
		{"addc.cc.u32", "addc", Integer, ReadsCarry | WritesCarry, 0},
		{"bra.uni", "bra", Control, Branches, 0},
		{"bar.warp.sync", "bar.warp.sync", Synchronisation, WarpWide, Barrier},
		{"barrier.cluster.arrive", "barrier.cluster.arrive", Synchronisation, Barrier, Waits},
		{"ld.global.nc.f32", "ld.global.nc", Memory, ReadsMemory, WritesMemory},
		{"mbarrier.arrive.expect_tx.shared.b64", "mbarrier.arrive", Synchronisation, Atomic, NoResult},
		{"tcgen05.wait::ld.sync.aligned", "tcgen05.wait", Synchronisation, Waits, 0},
	} {
		info := Describe(syntax.NewMnemonic(c.mnemonic))
		if info.Entry.Name != c.entry || info.Category != c.category || info.Flags&c.has != c.has || info.Flags.Has(c.lacks) {
			t.Errorf("%s: got %s, %s, flags %b", c.mnemonic, info.Entry.Name, info.Category, info.Flags)
		}
	}
}

func TestAFormThatHeedsEveryModifierGoesFirst(t *testing.T) {
	if ignored := Match(syntax.NewMnemonic("fence.mbarrier_init.release.cluster"))[0].Ignored; ignored != "" {
		t.Errorf(".%s is taken to mean nothing", ignored)
	}
}
