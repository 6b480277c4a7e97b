package sanitize_test

import (
	"fmt"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/run"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/race"
)

// In this stencil the last thread also writes the word that its argument points to.
const stencil = `.version 8.0
.target sm_80
.address_size 64
.entry k(.param .u64 in, .param .u64 out, .param .u64 extra) { .reg .b32 %i, %n, %a, %b; .reg .b64 %p, %q; .reg .pred %last;
mov.u32 %a, %ctaid.x; mov.u32 %b, %tid.x; mad.lo.u32 %i, %a, 256, %b;
ld.param.u64 %p, [in]; mad.wide.u32 %p, %i, 4, %p; ld.param.u64 %q, [out]; mad.wide.u32 %q, %i, 4, %q;
ld.global.u32 %a, [%p]; ld.global.u32 %b, [%p+4]; add.u32 %a, %a, %b; ld.global.u32 %b, [%p+8]; add.u32 %a, %a, %b;
st.global.u32 [%q], %a;
mov.u32 %n, %nctaid.x; mad.lo.u32 %n, %n, 256, -1; setp.eq.u32 %last, %i, %n;
ld.param.u64 %p, [extra]; @%last st.global.u32 [%p], %i;
}`

func stencilLaunch(blocks int, extra string) []byte {
	return fmt.Appendf(nil, `{"version": 1, "kernel": "k", "grid": [%d], "block": [256], "args": [{"buffer": "x"}, {"buffer": "y"}, %s],
"buffers": {"x": {"type": "u32", "count": %d, "random": {}}, "y": {"type": "u32", "count": %[3]d}, "z": {"type": "u32", "count": 1}}}`, blocks, extra, blocks*256+2)
}

func TestAStencilOverTwoBuffersOf32MiBIsCheckedWhole(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	result := must(prepare(t, stencil, run.Options{Launch: stencilLaunch(32<<20/4/256, `{"buffer": "y", "offset": 20000000}`), Check: true}).Run(t.Context()))
	if len(result.Unchecked) > 0 || len(result.Findings) != 1 || result.Findings[0].Other.BlockIndex != 20000000/4/256 {
		t.Errorf("got %+v, and %q", result.Findings, result.Unchecked)
	}
}

func TestTheRaceCheckerInLittleRoom(t *testing.T) {
	for _, c := range []struct {
		room            int64
		extra           string
		findings, notes int
	}{{1 << 20, `{"buffer": "z"}`, 0, 0}, {1 << 20, `{"buffer": "x", "offset": 400}`, 1, 0}, {1 << 16, `{"buffer": "z"}`, 0, 1}} {
		device := must(prepare(t, stencil, run.Options{Launch: stencilLaunch(128, c.extra)}).Device())
		log := finding.NewLog(device)
		device.Observe(race.Observer(log, c.room))
		if device.Finish(); len(log.Entries) != c.findings || len(log.Notes) != c.notes {
			t.Errorf("%+v: got %d findings, and %q", c, len(log.Entries), log.Notes)
		}
	}
}

func TestOneUnorderedReaderAmongManyIsFound(t *testing.T) {
	// All 32 warps read a word. All but one then meet at a barrier, and thread 0 writes it.
	const text = `.version 8.0
.target sm_80
.address_size 64
.entry k(.param .u64 x, .param .u32 absent) { .reg .b32 %t, %w, %v; .reg .b64 %p; .reg .pred %c;
ld.param.u64 %p, [x]; ld.global.u32 %v, [%p];
mov.u32 %t, %tid.x; shr.u32 %w, %t, 5; ld.param.u32 %v, [absent]; setp.eq.u32 %c, %w, %v; @%c bra late;
bar.sync 1, 992; setp.eq.u32 %c, %t, 0; @%c st.global.u32 [%p], %t;
late: bar.sync 0;
}`
	for absent := 1; absent < 32; absent++ {
		launch := fmt.Appendf(nil, `{"version": 1, "kernel": "k", "grid": [1], "block": [1024], "args": [{"buffer": "x"}, {"u32": %d}], "buffers": {"x": {"type": "u32", "count": 1}}}`, absent)
		result := must(prepare(t, text, run.Options{Launch: launch, Check: true}).Run(t.Context()))
		if len(result.Findings) == 0 || result.Findings[0].Kind != finding.Race {
			t.Errorf("without warp %d: got %+v", absent, result.Findings)
		}
	}
}
