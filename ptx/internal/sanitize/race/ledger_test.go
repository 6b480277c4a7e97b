package race_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/run"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/race"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

const head = `.version 8.0
.target sm_80
.address_size 64
.entry k(.param .u64 x) { .reg .b32 %t, %b, %i, %a, %v, %n; .reg .b64 %x, %s, %p; .reg .pred %g; .shared .align 16 .b8 s[8192];
ld.param.u64 %x, [x]; cvta.shared.u64 %s, s; mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; mad.lo.u32 %i, %b, 64, %t;
`

// randomKernel mostly keeps to one memory, one size and one way of indexing, so that it is often correct, or nearly.
func randomKernel(r *rand.Rand) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	memory := func() string { return pick("%x", "%s") }
	index := func() string {
		return pick("mov.u32 %a, %i", "mov.u32 %a, %i", "mov.u32 %a, %t", "xor.b32 %a, %i, 1", "xor.b32 %a, %i, 32", "add.u32 %a, %i, 3",
			"shl.b32 %a, %i, 1", "sub.u32 %a, 255, %i", "shr.u32 %a, %i, 2", "mov.u32 %a, %b", "mov.u32 %a, 5")
	}
	text, base, at, size := head, memory(), index(), 1<<r.IntN(5)
	for range 2 + r.IntN(5) {
		switch r.IntN(8) {
		case 0:
			base = memory()
		case 1, 2:
			at = index()
		case 3:
			size = 1 << r.IntN(5)
		}
		form, registers := fmt.Sprintf("u%d", 8*size), "%v"
		if size > 4 {
			form, registers = fmt.Sprintf("v%d.u32", size/4), "{%v"+strings.Repeat(", %v", size/4-1)+"}"
		}
		load, store := "ld."+form+" "+registers+", [%p];", "st."+form+" [%p], "+registers+";"
		access := pick(load, load, store, store, "ld.volatile."+form+" "+registers+", [%p];")
		if size >= 4 && r.IntN(4) == 0 {
			access = pick("red", "red", "red.cta") + ".add.u32 [%p], 1;"
		}
		text += fmt.Sprintf("%s; mad.wide.u32 %%p, %%a, %d, %s; mov.u32 %%v, %s; setp.%s; @%%g %s\n%s", at, size, base, pick("%i", "7"),
			pick("ge.u32 %g, %t, 0", "ge.u32 %g, %t, 0", "lt.u32 %g, %t, 20", "eq.u32 %g, %t, 37", "eq.u32 %g, %b, 2", "ne.u32 %g, %t, 1"),
			access, pick("", "", "", "bar.sync 0;", "bar.warp.sync -1;"))
	}
	return text + "}"
}

func findings(t *testing.T, text string, blocks int, seed uint64, observer func(*finding.Log, int64) *sim.Observer) (found []finding.Finding) {
	t.Helper()
	document, err := reading.Open([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	job, err := run.Prepare(document, run.Options{Seed: seed, Launch: fmt.Appendf(nil,
		`{"version": 1, "kernel": "k", "grid": [%d], "block": [64], "args": [{"buffer": "x"}], "buffers": {"x": {"type": "u32", "count": %d}}}`, blocks, max(16*blocks, 65536))})
	if err != nil {
		t.Fatal(err)
	}
	device, err := job.Device()
	if err != nil {
		t.Fatal(err)
	}
	log := finding.NewLog(device)
	device.Observe(observer(log, 1<<28))
	if fault := device.Finish(); fault != nil {
		t.Fatal(fault)
	}
	for _, e := range log.Entries {
		found = append(found, e.Finding)
	}
	return found
}

func TestLedgersChangeNoFinding(t *testing.T) {
	const kernels = 600
	r, racy := rand.New(rand.NewPCG(1, 2)), 0
	for i := range uint64(kernels) {
		text := randomKernel(r)
		got, want := findings(t, text, 4, i%3, race.Observer), findings(t, text, 4, i%3, race.ObserverWithoutLedgers)
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%s\nseed %d gives %+v\nwant %+v", text, i%3, got, want)
		}
		racy += min(len(want), 1)
	}
	if racy < kernels/5 || racy > kernels*4/5 {
		t.Errorf("%d of %d kernels race, so they test little", racy, kernels)
	}
}

func TestAWriteRacesWithReadsThatALedgerHasSifted(t *testing.T) {
	// Each warp reads the first 4,000 words, and a few more than the block before. The last block then writes one.
	const body = `mov.u32 %a, 0; mad.lo.u32 %n, %b, 10, 4000;
L: mad.wide.u32 %p, %a, 4, %x; ld.u32 %v, [%p]; add.u32 %a, %a, 1; setp.lt.u32 %g, %a, %n; @%g bra L;
bar.sync 0; setp.eq.u32 %g, %i, 192; @%g st.u32 [%x+4*WORD], 1; }`
	for word, reader := range map[int]int64{0: 0, 3999: 0, 4000: 1, 4019: 2, 4020: -1} {
		found := findings(t, head+strings.Replace(body, "4*WORD", fmt.Sprint(4*word), 1), 4, 0, race.Observer)
		if reader < 0 && len(found) != 0 || reader >= 0 && (len(found) != 1 || found[0].Other.BlockIndex != reader) {
			t.Errorf("word %d: got %+v, want a race with block %d", word, found, reader)
		}
	}
}

// The buffer is so large that its first sheets, leaves and pages have been packed when the last thread comes back to them.
func TestPackedAccessesStillRace(t *testing.T) {
	const blocks, body = 20000, `mul.lo.u32 %v, %i, 7; mad.wide.u32 %p, %i, 1, %x; st.u8 [%p], %v; setp.eq.u32 %g, %i, 64*20000-1; @%g LAST; }`
	for last, writer := range map[string]int64{"st.u8 [%x+1001], 7*1001+1": 15, "st.u8 [%x+1001], 7*1001": -1, "ld.u8 %v, [%x+70000]": 1093} {
		found := findings(t, head+strings.Replace(body, "LAST", last, 1), blocks, 0, race.Observer)
		if writer < 0 && len(found) != 0 || writer >= 0 && (len(found) != 1 || found[0].Other.BlockIndex != writer) {
			t.Errorf("%s: got %+v, want a race with block %d", last, found, writer)
		}
	}
}
