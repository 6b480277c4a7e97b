package tensormemory_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/run"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func findings(t *testing.T, text, launch []byte, seed uint64) (all []string) {
	result := must(must(run.Prepare(must(reading.Open(text)), run.Options{Launch: launch, Seed: seed, Check: true})).Run(t.Context()))
	for _, f := range result.Findings {
		all = append(all, f.Kind+": "+f.Message)
	}
	if !result.Finished {
		all = append(all, fmt.Sprint("unfinished: ", result.Diagnostics))
	}
	return all
}

func TestCompiledKernelsAreClean(t *testing.T) {
	for _, dir := range must(filepath.Glob(corpus.Compact(t) + "/blackwell/*")) {
		if got := findings(t, must(os.ReadFile(dir+"/kernel.ptx")), must(os.ReadFile(dir+"/launch.json")), 3); got != nil {
			t.Errorf("%s: %q", filepath.Base(dir), got)
		}
	}
}

const (
	launch = `{"version": 1, "kernel": "k", "grid": [2, 1, 1], "block": [128, 1, 1], "buffers": {}, "args": []}`
	kernel = `.version 8.7
		.target sm_100a
		.address_size 64
		.visible .entry k() {
			.shared .align 1024 .b8 tile[2048]; .shared .align 8 .b64 bar; .shared .b32 slot;
			.reg .b32 %r, %t, %own, %cells; .reg .b64 %d; .reg .pred %p, %first, %firstWarp;
			mov.u32 %t, %tid.x; setp.eq.u32 %first, %t, 0; setp.lt.u32 %firstWarp, %t, 32;
			mov.u32 %own, tile; mad.lo.u32 %own, %t, 16, %own; mov.u64 %d, tile; shr.u64 %d, %d, 4;
			st.shared.v4.b32 [%own], {%t, %t, %t, %t}; @%first mbarrier.init.shared.b64 [bar], 1;
			@%firstWarp tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 32;
			fence.proxy.async; bar.sync 0; ld.shared.b32 %cells, [slot];
			BODY
			ret;
		}`
	store     = "tcgen05.st.sync.aligned.32x32b.x1.b32 [%cells], {%t};"
	load      = "tcgen05.ld.sync.aligned.32x32b.x1.b32 {%r}, [%cells];"
	stored    = "tcgen05.wait::st.sync.aligned;"
	loaded    = "tcgen05.wait::ld.sync.aligned;"
	meet      = "bar.sync 0;"
	multiply  = "@%first tcgen05.mma.cta_group::1.kind::f16 [%cells], %d, %d, 0x8020010, 1;"
	commit    = "@%first tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [bar];"
	wait      = "AGAIN: mbarrier.try_wait.parity.shared.b64 %p, [bar], 0; @!%p bra AGAIN;"
	overwrite = "st.shared.b32 [%own], 0;"
	free      = meet + "@%firstWarp tcgen05.dealloc.cta_group::1.sync.aligned.b32 %cells, 32;"
	ready     = store + stored + meet
)

// Two blocks hand the answer's place back to the first one as CUTLASS does, with an arrival of scope .cta.
func TestCancellingAgainMayOverwriteAnAnswerThatWasRead(t *testing.T) {
	const text = `.version 8.7
		.target sm_100a
		.address_size 64
		.visible .entry k() {
			.shared .align 16 .b8 answer[16]; .shared .align 8 .b64 full, empty;
			.reg .b32 %rank, %phase, %leader; .reg .b128 %answer; .reg .pred %p, %first;
			mov.u32 %rank, %cluster_ctarank; setp.eq.u32 %first, %rank, 0; mov.u32 %phase, 0; mapa.shared::cluster.u32 %leader, empty, 0;
			mbarrier.init.shared.b64 [full], 1; mbarrier.init.shared.b64 [empty], 2; barrier.cluster.arrive; barrier.cluster.wait;
		NEXT:	mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
			@%first clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.multicast::cluster::all.b128 [answer], [full];
		FULL:	mbarrier.try_wait.parity.shared.b64 %p, [full], %phase; @!%p bra FULL;
			ld.shared.b128 %answer, [answer]; fence.proxy.async.shared::cta; mbarrier.arrive.shared::cluster.b64 _, [%leader];
			@!%first bra ON;
		EMPTY:	mbarrier.try_wait.parity.shared.b64 %p, [empty], %phase; @!%p bra EMPTY;
		ON:	xor.b32 %phase, %phase, 1; clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %p, %answer; @%p bra NEXT;
			barrier.cluster.arrive; barrier.cluster.wait;
			ret;
		}`
	const pairs = `{"version": 1, "kernel": "k", "grid": [6, 1, 1], "block": [1, 1, 1], "cluster": [2, 1, 1], "buffers": {}, "args": []}`
	if got := findings(t, []byte(text), []byte(pairs), 0); got != nil {
		t.Errorf("got %q", got)
	}
}

func TestEachMissingStepIsFoundUnderEverySchedule(t *testing.T) {
	for body, want := range map[string]string{
		ready + multiply + multiply + commit + wait + load + loaded + overwrite + free: "",
		ready + load + store + stored + free:                                           "",
		store + meet + multiply + commit + wait + stored + free:                        "no tcgen05.wait::st",
		store + stored + multiply + commit + wait + free:                               "race: ",
		ready + multiply + commit + meet + load + loaded + wait + free:                 "is read while the tcgen05.mma",
		ready + commit + multiply + meet + wait + free:                                 "is freed while the tcgen05.mma",
		ready + multiply + commit + meet + overwrite + wait + free:                     "tile[0] is overwritten while the tcgen05.mma",
		ready + load + meet + multiply + commit + wait + loaded + free:                 "no tcgen05.wait::ld",
		multiply + commit + wait + free:                                                "uninitialized: ",
		ready:                                                                          "never freed",
		free + meet + load:                                                             "not allocated",
	} {
		for seed := range uint64(3) {
			got := findings(t, []byte(strings.Replace(kernel, "BODY", body, 1)), []byte(launch), seed)
			if (want == "") != (got == nil) || !strings.Contains(fmt.Sprint(got), want) {
				t.Errorf("%s\nseed %d gave %q, want %q", body, seed, got, want)
			}
		}
	}
}
