package inflight

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
	"github.com/warpglass/warpglass/ptx/internal/sim/host"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
	"github.com/warpglass/warpglass/ptx/internal/text/source"
)

// hazards runs a kernel, going back in time once on the way, and returns the checker's messages.
func hazards(t *testing.T, text, launchFile string, seed uint64) (messages []string) {
	t.Helper()
	var list diagnostic.List
	modules := syntax.Parse(source.Plain(text), &list)
	l, err := launch.Parse([]byte(launchFile), launch.Options{})
	if err != nil || list.HasErrors() {
		t.Fatal(err, list.Items)
	}
	m, err := host.Load(sim.NewProgram(ir.NewModule(modules[0])), l, sim.Options{Seed: seed})
	if err != nil {
		t.Fatal(err)
	}
	log := finding.NewLog(m)
	m.Observe(Observer(log))
	m.Run(60)
	earlier := m.Snapshot()
	m.Run(200)
	m.Restore(earlier)
	fault := m.Finish()
	for _, e := range log.Entries {
		messages = append(messages, e.Finding.Message)
	}
	if fault != nil && messages == nil {
		messages = []string{"fault: " + fault.Message}
	}
	return messages
}

const (
	opening = `.version 8.7
		.target sm_90a
		.address_size 64
		.visible .entry k(.param .u64 data) {
			.shared .align 1024 .b8 tile[4096];
			.shared .align 8 .b64 bar;
			.reg .b32 %r<5>, %i, %own; .reg .b64 %data, %d; .reg .pred %p, %first, %firstWarp;
			ld.param.u64 %data, [data];
			mov.u32 %i, %tid.x; setp.eq.u32 %first, %i, 0; setp.lt.u32 %firstWarp, %i, 32;
			mov.u32 %own, tile; mad.lo.u32 %own, %i, 16, %own;
			mov.u64 %d, tile; shr.u64 %d, %d, 4;
			@%first mbarrier.init.shared.b64 [bar], 128;
			bar.sync 0;
			`
	launchFile = `{"version": 1, "kernel": "k", "grid": [2, 1, 1], "block": [128, 1, 1],
		"buffers": {"data": {"type": "u32", "count": 64}}, "args": [{"buffer": "data"}]}`
	copyOwn       = "cp.async.cg.shared.global [%own], [%data], 16;"
	copyBulk      = "@%first mbarrier.expect_tx.shared.b64 [bar], 64; @%first cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%data], 64, [bar]; mbarrier.arrive.shared.b64 _, [bar];"
	storeBulk     = "@%first cp.async.bulk.global.shared::cta.bulk_group [%data], [tile], 64; cp.async.bulk.commit_group;"
	waitPhase     = "AGAIN: mbarrier.try_wait.parity.shared.b64 %p, [bar], 0; @!%p bra AGAIN;"
	product       = "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r0, %r1, %r2, %r3}, %d, %d, 1, 1, 1, 0, 0;"
	fence         = "wgmma.fence.sync.aligned;"
	finish        = "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
	fromRegisters = "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r0, %r1, %r2, %r3}, {%r4, %r4, %r4, %r4}, %d, 1, 1, 1, 0;"
	products      = fence + product + product + "wgmma.commit_group.sync.aligned;"
	readTile      = "ld.shared.b32 %r0, [tile];"
)

// Each kernel is right as it stands, and wrong without the part between « and ».
func TestEachKindOfPipelineNeedsItsWait(t *testing.T) {
	for name, c := range map[string]struct{ body, want string }{
		"own copy":                                  {copyOwn + "«cp.async.wait_all;» ld.shared.b32 %r0, [%own];", "is read while the cp.async at line 14"},
		"uncommitted copy":                          {copyOwn + "«cp.async.commit_group;» cp.async.wait_group 0; ld.shared.b32 %r0, [%own];", "no cp.async.wait_group"},
		"one group too few":                         {copyOwn + "cp.async.commit_group; «cp.async.commit_group;» cp.async.wait_group 1; ld.shared.b32 %r0, [%own];", "no cp.async.wait_group"},
		"barrier before the wait":                   {copyOwn + "bar.sync 0; cp.async.wait_all; «bar.sync 0;»" + readTile, "tile[0] is read"},
		"copy that an mbarrier ends":                {copyOwn + "«cp.async.mbarrier.arrive.shared.b64 [bar];» mbarrier.arrive.shared.b64 _, [bar];" + waitPhase + readTile, "cp.async at"},
		"bulk load":                                 {copyBulk + "bar.sync 0; «" + waitPhase + "»" + readTile, "no wait on its mbarrier"},
		"bulk load, one warp waits":                 {copyBulk + "bar.sync 0; @!%firstWarp bra ON;" + waitPhase + "ON: «bar.sync 0;»" + readTile, "cp.async.bulk at"},
		"bulk store's source":                       {storeBulk + "«cp.async.bulk.wait_group.read 0;» bar.sync 0; st.shared.b32 [%own], 1;", "may still be reading it"},
		"bulk store at the end":                     {storeBulk + "«cp.async.bulk.wait_group.read 0;» ret;", "the thread exits"},
		"last of several bulk stores":               {storeBulk + "«cp.async.bulk.wait_group.read 1;» ret;", "the thread exits"},
		"bulk store's destination":                  {storeBulk + "cp.async.bulk.wait_group.read 0; «cp.async.bulk.wait_group 0;» @%first ld.global.b32 %r0, [%data+4];", "data[1] is read"},
		"wgmma's result":                            {products + "«wgmma.wait_group.sync.aligned 0;» add.f32 %r4, %r1, %r1;", "%r1 is read while the wgmma"},
		"wgmma's result, moved":                     {products + "mov.b32 %r4, %r1; «wgmma.wait_group.sync.aligned 0;» st.global.b32 [%data], %r4;", "%r4 is read"},
		"no fence at all":                           {"«" + fence + "»" + product + product + finish, "its first wgmma"},
		"no second fence":                           {fence + product + finish + "add.f32 %r1, %r1, %r1; «" + fence + "»" + product + finish, "uses %r1, which is written"},
		"fence before the write":                    {fence + product + finish + fence + "mov.b32 %r1, 0; «" + fence + "»" + product + finish, "uses %r1, which is written"},
		"another shape":                             {fence + product + "«" + fence + "» wgmma.mma_async.sync.aligned.m64n16k16.f16.f16.f16 {%r0, %r1, %r2, %r3}, %d, %d, 1, 1, 1, 0, 0;" + finish, "another shape"},
		"A overwritten by a load":                   {fence + fromRegisters + "«" + finish + "» ld.global.b32 %r4, [%data];", "%r4 is overwritten"},
		"A overwritten by a copy":                   {fence + fromRegisters + "«" + finish + "» mov.b32 %r4, %own;", "%r4 is overwritten"},
		"result moved, and its register used again": {products + "«mov.b32 %r4, %r1;» mov.b32 %r1, 0;", "%r1 is overwritten"},
		"wgmma's operand":                           {products + "«wgmma.wait_group.sync.aligned 0;» @%first st.shared.b32 [tile], 1;", "overwritten while the wgmma"},
	} {
		t.Run(name, func(t *testing.T) {
			text := opening + c.body + "}"
			for seed := range uint64(3) {
				if got := hazards(t, strings.NewReplacer("«", "", "»", "").Replace(text), launchFile, seed); got != nil {
					t.Errorf("seed %d: false alarm: %q", seed, got)
				}
				if got := hazards(t, regexp.MustCompile("«.*»").ReplaceAllString(text, ""), launchFile, seed); len(got) != 1 || !strings.Contains(got[0], c.want) {
					t.Errorf("seed %d: got %q, want one with %q", seed, got, c.want)
				}
			}
		})
	}
}

func TestCompiledKernelsNeedTheirWaits(t *testing.T) {
	removals := map[string]string{
		`cp\.async\.wait_group\s+\d+;`:                     "",
		`cp\.async\.bulk\.wait_group\S*\s+\d+;`:            "",
		`wgmma\.wait_group\S*\s+\d+;`:                      "",
		`mbarrier\.(?:try|test)_wait\S*\s+([%\w]+),[^;]*;`: "mov.pred $1, 1;",
	}
	for _, path := range corpus.Glob(t, "tensor/*/kernel.ptx") {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			text, launchFile := corpus.Read(t, path), corpus.Read(t, filepath.Dir(path)+"/launch.json")
			for seed := range uint64(2) {
				if got := hazards(t, string(text), string(launchFile), seed); got != nil {
					t.Errorf("false alarm: %q", got)
				}
			}
			for pattern, instead := range removals {
				broken := regexp.MustCompile(pattern).ReplaceAllString(string(text), instead)
				if broken == string(text) || !strings.Contains(broken, "cp.async") && !strings.Contains(broken, "wgmma") {
					continue
				}
				if got := hazards(t, broken, string(launchFile), 0); got == nil || !strings.Contains(got[0], "may still be") {
					t.Errorf("without %s: got %q", pattern, got)
				}
			}
		})
	}
}
