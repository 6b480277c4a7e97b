//go:build !wasm

package sim

import (
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// yieldingCounter sums the cost of requests, and makes tasks take turns even where cores are few.
func yieldingCounter(total *int) *Observer {
	requests := 0
	return &Observer{
		Request: func(_ *Exec, r *Request) {
			*total += r.Cost()
			if requests++; requests%16 == 0 {
				runtime.Gosched()
			}
		},
		Fork: func() (*Observer, func()) {
			part := new(int)
			return yieldingCounter(part), func() { *total += *part }
		},
	}
}

// outcome finishes a run in slices, and describes all that can be seen after each.
func outcome(d *Device, slice int64) string {
	var text strings.Builder
	var cost int
	d.Observe(yieldingCounter(&cost))
	for status := Running; status == Running; {
		status = d.Run(slice)
		finished, _ := d.Progress()
		fmt.Fprintln(&text, "steps", d.Steps(), d.ThreadInstructions(), "blocks", finished, "cost", cost, "printed", crc32.ChecksumIEEE(d.Output()))
		for _, a := range d.globals {
			if !a.Heap {
				fmt.Fprintln(&text, a.Name, crc32.ChecksumIEEE(a.data))
			}
		}
	}
	if f := d.Fault(); f != nil {
		fmt.Fprintln(&text, f.Kind, f.Message, f.Span, f.Block, f.Thread)
	}
	return text.String()
}

// wantSameOnAnyCores returns the least share of the steps that waves took.
func wantSameOnAnyCores(t *testing.T, what string, slice int64, start func(workers int) *Device) (shared float64) {
	t.Helper()
	want, shared := outcome(start(1), slice), 1.0
	for _, workers := range []int{2, 7} {
		d := start(workers)
		if got := outcome(d, slice); got != want {
			t.Fatalf("%s\non %d cores gives\n%s\nand on one\n%s", what, workers, got, want)
		}
		if d.crew.slabs.used != 0 {
			t.Errorf("%s leaves %d bytes in piles", what, d.crew.slabs.used)
		}
		shared = min(shared, float64(d.crew.sharedSteps)/float64(d.Steps()))
	}
	return shared
}

func TestCoresAgreeOnRecordedCases(t *testing.T) {
	cases := recordedCases(t, "testdata/texture")
	for _, group := range []string{"kernels", "tensor", "counters", "faults"} {
		cases = append(cases, corpusCases(t, group)...)
	}
	for i, c := range cases {
		if !testing.Short() || i%4 == 0 {
			wantSameOnAnyCores(t, c.Name, math.MaxInt64, func(workers int) *Device { return c.start(t, Options{Workers: workers}) })
		}
	}
}

// Pieces of a kernel. %b is the block, %g the thread in the grid and %n their number; %v is a value that all pieces mix.
// A and B stand for two buffers of a word for each thread, and K for some block.
var (
	independentPieces = map[string]string{
		"a store":             "mad.wide.u32 %d, %g, 4, A; st.global.u32 [%d], %v;",
		"an update in place":  "mad.wide.u32 %d, %g, 4, A; ld.global.u32 %r0, [%d]; mad.lo.u32 %v, %v, 3, %r0; st.global.u32 [%d], %v; ld.u32 %v, [%d];",
		"a gather":            "mul.lo.u32 %r0, %g, 7919; rem.u32 %r0, %r0, %n; mad.wide.u32 %d, %r0, 4, B; ld.global.u32 %r0, [%d]; xor.b32 %v, %v, %r0;",
		"a transposed store":  "mov.u32 %r0, %nctaid.x; mad.lo.u32 %r0, %t, %r0, %b; mad.wide.u32 %d, %r0, 4, A; st.global.u32 [%d], %v;",
		"a byte for a block":  "mad.wide.u32 %d, %b, 1, A; setp.eq.u32 %p, %t, 0; @%p st.global.u8 [%d], %v;",
		"a float sum":         "cvt.rn.f32.u32 %f0, %v; atom.global.add.f32 %f1, [A], %f0;",
		"a histogram":         "and.b32 %r0, %v, 63; mad.wide.u32 %d, %r0, 4, A; red.add.u32 [%d], %g; red.global.max.s32 [%d], %v;",
		"a histogram of adds": "and.b32 %r0, %v, 63; mad.wide.u32 %d, %r0, 4, A; red.add.u32 [%d], %g; atom.global.add.s32 %r8, [%d], -3;",
		"adds after a swap":   "and.b32 %r0, %v, 63; mad.wide.u32 %d, %r0, 4, A; red.add.u32 [%d], %g; setp.eq.u32 %p, %b, K; @%p atom.exch.b32 %r8, [%d], 7;",
		"a vector sum":        "cvt.rn.f32.u32 %f0, %v; red.global.add.v2.f32 [A+8], {%f0, %f0};",
		"the last to swap":    "atom.global.exch.b32 %r8, [A], %v;",
		"a shared sum":        "atom.shared.add.u32 %r0, [tile], %v; bar.sync 0; ld.volatile.shared.u32 %r1, [tile]; mad.lo.u32 %v, %r0, 5, %r1;",
		"a call":              "and.b32 %r0, %v, 3; call (%r1), fib, (%r0); add.u32 %v, %v, %r1;",
		"a barrier of blocks": "barrier.cluster.arrive; barrier.cluster.wait;",
	}
	orderedPieces = map[string]string{
		"a ticket":             "setp.eq.u32 %p, %t, 0; @%p atom.global.inc.u32 %v, [A], 1000000;",
		"a ticket of its own":  "atom.global.add.u32 %v, [%out+16], %v;",
		"a race":               "add.u32 %r0, %g, 70; rem.u32 %r0, %r0, %n; mad.wide.u32 %d, %r0, 4, A; ld.global.u32 %r0, [%d]; add.u32 %v, %v, %r0; st.global.u32 [%d], %v;",
		"a rare race":          "setp.eq.u32 %p, %b, K; @%p st.global.u32 [B+4], %v; ld.global.u32 %r0, [B+4]; add.u32 %v, %v, %r0;",
		"one flag":             "st.global.u32 [A+4], %v;",
		"a sum that is read":   "red.global.add.u32 [A], 1; setp.eq.u32 %p, %b, K; @%p ld.global.u32 %v, [A];",
		"the clock":            "setp.ne.u32 %p, %b, K; @%p bra END; mov.u32 %v, %clock; END:",
		"printf":               "setp.eq.u32 %p, %b, K; cvta.global.u64 %d, format; @%p call (%r7), vprintf, (%d, A);",
		"malloc":               "rem.u32 %r0, %g, 5000; setp.ne.u32 %p, %r0, K; @%p bra END; call (%d), malloc, (16); cvt.u32.u64 %v, %d; st.u32 [%d], %v; END:",
		"a fault":              "setp.eq.u32 %p, %b, K; @%p st.global.u32 [A+-4], %v;",
		"a wait for the last":  "setp.eq.u32 %p, %b, 0; @%p bra SET; AGAIN: ld.acquire.gpu.u32 %r0, [%out+8]; setp.lt.u32 %p, %r0, %b; @%p bra AGAIN; SET: add.u32 %r0, %b, 1; red.release.gpu.max.u32 [%out+8], %r0;",
		"a wait for the next":  "setp.eq.u32 %p, %b, K+1; @%p st.release.gpu.u32 [%out+12], 1; setp.ne.u32 %p, %b, K; @%p bra END; AGAIN: ld.acquire.gpu.u32 %r0, [%out+12]; setp.eq.u32 %p, %r0, 0; @%p bra AGAIN; END:",
		"a lock for the first": "setp.ne.u32 %p, %t, 0; @%p bra END; AGAIN: atom.cas.b32 %r0, [%out], 0, 1; setp.ne.u32 %p, %r0, 0; @%p bra AGAIN; ld.u32 %v, [%out+4]; st.u32 [%out+4], %g; atom.exch.b32 %r8, [%out], 0; END:",
	}
)

// gridProgram runs some pieces after an amount of work that differs from block to block, and stores %v.
func gridProgram(r *rand.Rand, pieces []string, buffers func() (a, b string)) program {
	blocks, threads := 2*(20+r.IntN(60)), []int{32, 48, 128}[r.IntN(3)]
	p := program{blocks: blocks, threads: threads, top: fibonacci + heapFunctions + cString("format", "%u\n") +
		".extern .func (.param .b32 n) vprintf(.param .b64 f, .param .b64 a); .shared .u32 tile; .global .u64 x, y, z, last;"}
	for i, name := range []string{"x", "y", "z", "last"} {
		p.buffers += fmt.Sprintf(`%q: {"type": "u32", "count": %d, "random": {"seed": %d}},`, name, blocks*threads, i)
	}
	p.fields = `"globals": {"x": {"buffer": "x"}, "y": {"buffer": "y"}, "z": {"buffer": "z"}, "last": {"buffer": "last"}},` +
		fmt.Sprintf(`"cluster": [%d],`, 1+r.IntN(2))
	p.body = `.reg .b32 %b, %g, %n, %v; .reg .b64 %x, %y, %z; ld.global.u64 %x, [x]; ld.global.u64 %y, [y]; ld.global.u64 %z, [z];
		mov.u32 %b, %ctaid.x; mov.u32 %r0, %ntid.x; mad.lo.u32 %g, %b, %r0, %t; mov.u32 %n, %nctaid.x; mul.lo.u32 %n, %n, %r0;
		mov.u32 %v, %g; mul.lo.u32 %r2, %b, 37; and.b32 %r2, %r2, 63;
	WORK:	mad.lo.u32 %v, %v, 1664525, 1013904223; sub.u32 %r2, %r2, 1; setp.ge.s32 %p, %r2, 0; @%p bra WORK; shr.u32 %v, %v, 7;`
	for i, piece := range pieces {
		a, b := buffers()
		p.body += strings.NewReplacer("AGAIN", fmt.Sprint("again", i), "END", fmt.Sprint("end", i), "SET", fmt.Sprint("set", i),
			"A", a, "B", b, "K", fmt.Sprint(r.IntN(blocks))).Replace(piece) + "\n"
	}
	p.body += "ld.global.u64 %d, [last]; mad.wide.u32 %d, %g, 4, %d; st.global.u32 [%d], %v;"
	return p
}

func (p program) onCores(t *testing.T) func(workers int) *Device {
	return func(workers int) *Device {
		p.options.Workers = workers
		return p.start(t)
	}
}

func TestCoresShareIndependentBlocks(t *testing.T) {
	for name, piece := range independentPieces {
		p := gridProgram(rand.New(rand.NewPCG(1, 2)), []string{piece}, func() (a, b string) { return "%x", "%y" })
		if shared := wantSameOnAnyCores(t, name, math.MaxInt64, p.onCores(t)); shared < 0.9 {
			t.Errorf("with %s, waves take only %.2f of the steps", name, shared)
		}
	}
}

func TestCoresAgreeOnRandomPrograms(t *testing.T) {
	var pieces []string
	for _, kind := range []map[string]string{independentPieces, independentPieces, orderedPieces} {
		for _, name := range slices.Sorted(maps.Keys(kind)) {
			pieces = append(pieces, kind[name])
		}
	}
	count := 4 * len(pieces)
	if testing.Short() {
		count = len(pieces)
	}
	for seed := range count {
		r := rand.New(rand.NewPCG(uint64(seed), 3))
		chosen := []string{pieces[seed%len(pieces)]}
		for range r.IntN(4) {
			chosen = append(chosen, pieces[r.IntN(len(pieces))])
		}
		buffer := func() string { return []string{"%x", "%y", "%z"}[r.IntN(3)] }
		p, slice := gridProgram(r, chosen, func() (a, b string) { return buffer(), buffer() }), int64(math.MaxInt64)
		switch r.IntN(10) {
		case 0:
			p.options.Limits.Instructions = leastWave + r.Int64N(leastWave/2)
		case 1:
			p.options.Seed = 7
		case 2:
			p.fields += `"cooperative": true,`
		case 3, 4:
			slice = leastWave + r.Int64N(leastWave/2)
		}
		wantSameOnAnyCores(t, fmt.Sprint("program ", seed, ":\n", strings.Join(chosen, "\n")), slice, p.onCores(t))
	}
}

// Each of these blocks outlasts the patience that the schedule has with one that may be waiting.
func TestCoresShareLongBlocks(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes millions of steps")
	}
	p := program{blocks: 3, body: `mov.u32 %r1, %ctaid.x; cvt.rn.f32.u32 %f0, %r1;
	WORK:	add.u32 %r0, %r0, 1; and.b32 %r1, %r0, 1023; setp.eq.u32 %p, %r1, 0; add.f32 %f0, %f0, 0.1; @%p red.global.add.f32 [%out], %f0;
		setp.lt.u32 %p, %r0, 200000; @%p bra WORK;`}
	if shared := wantSameOnAnyCores(t, "a long loop", math.MaxInt64, p.onCores(t)); shared < 1 {
		t.Errorf("waves take only %.2f of the steps", shared)
	}
}

// An atomic whose result is unused is no poll, whichever way it is executed, so the first lane waits for the others.
func TestSumsDoNotLookLikeAWait(t *testing.T) {
	p := program{blocks: 3, threads: WarpSize, body: `setp.eq.u32 %p, %t, 0; @%p bra JOIN;
	WORK:	red.global.add.u32 [%out+200], 1;` + strings.Repeat("add.u32 %r0, %r0, 1;", 48) + `setp.lt.u32 %p, %r0, 288000; @%p bra WORK;
	JOIN:	activemask.b32 %r1; not.b32 %r1, %r1; red.global.or.b32 [%out], %r1;`}
	wantSameOnAnyCores(t, "a long sum", math.MaxInt64, p.onCores(t))
	wantOutput(t, p.onCores(t)(1), 0)
}

func TestCoresShareBlocksThatEndInATicket(t *testing.T) {
	p := program{blocks: 40, top: ".global .u32 ticket; .shared .u32 parts;", body: `WORK: add.u32 %r0, %r0, 1; st.shared.u32 [parts], %r0; setp.lt.u32 %p, %r0, 4000; @%p bra WORK;
		atom.global.inc.u32 %r1, [ticket], 1000; mad.wide.u32 %d, %r1, 4, %out; mov.u32 %r1, %ctaid.x; st.global.u32 [%d], %r1;`}
	if shared := wantSameOnAnyCores(t, "a ticket", math.MaxInt64, p.onCores(t)); shared < 0.9 {
		t.Errorf("waves take only %.2f of the steps", shared)
	}
}

func TestCoresStopWhenAskedAndGoOnAfter(t *testing.T) {
	p := program{blocks: 600, threads: 256, body: "mov.u32 %r0, %ctaid.x; cvt.rn.f32.u32 %f0, %r0; red.global.add.f32 [%out], %f0;" + strings.Repeat("add.u32 %r1, %r1, 1;", 20)}
	alone, shared, stops := p.onCores(t)(1), p.onCores(t)(3), 0
	alone.Finish()
	for shared.RunWhile(func() bool { return false }) == Running {
		stops++
	}
	if stops == 0 || output(shared)[0] != output(alone)[0] || shared.Steps() != alone.Steps() {
		t.Errorf("after %d stops and %d steps the sum is %#x, want %d steps and %#x", stops, shared.Steps(), output(shared)[0], alone.Steps(), output(alone)[0])
	}
}

// The caller's first block is just long enough for another core to take the second, which would outlast the budget.
func TestCoresStopWhileTheCallerWaitsForALongBlock(t *testing.T) {
	p := program{blocks: 2, body: `mov.u32 %r1, %ctaid.x; mad.lo.u32 %r1, %r1, 1000000000, 100000;
	WORK:	add.u32 %r0, %r0, 1; brev.b32 %r2, %r0; setp.lt.u32 %p, %r0, %r1; @%p bra WORK;`}
	d, asked := p.onCores(t)(2), 0
	d.RunWhile(func() bool {
		asked++
		return asked < 5
	})
	if most := int64(500_000); d.Status() != Running || d.Steps() > most {
		t.Errorf("the run has gone on to step %d", d.Steps())
	}
}

func TestFastAtomicsAgreeWithTheDefinition(t *testing.T) {
	inputs := awkwardInputs()
	for _, form := range []string{"add.f32", "add.u32", "min.s32", "inc.u32", "exch.b32"} {
		for _, target := range []string{"global.%s %%r1, [%%d]", "shared.%s %%r1, [%%r2]"} {
			for _, scale := range []string{"0xffffffff", "0x81ffffff", "0x8dffffff"} {
				wantSameWithoutFastPaths(t, program{
					top: ".global .u64 inputs; .shared .u32 tile[64];", threads: comparedThreads, buffers: inputs, fields: `"globals": {"inputs": {"buffer": "in"}},`,
					body: `ld.global.u64 %own, [inputs]; mad.wide.u32 %own, %t, 24, %own; ld.global.u32 %r0, [%own]; and.b32 %r0, %r0, ` + scale + `;
					shr.u32 %r3, %t, 2; mad.wide.u32 %d, %r3, 4, %out; mov.u32 %r2, tile; mad.lo.u32 %r2, %r3, 4, %r2; setp.ne.u32 %p, %t, 40;
					@%p atom.` + fmt.Sprintf(target, form) + ", %r0; st.global.u32 [%own], %r1;",
				}, form)
			}
		}
	}
}

func TestManyCountersTakeFewSums(t *testing.T) {
	p := program{blocks: 64, threads: WarpSize}
	for i := range 300 {
		p.top, p.body = p.top+fmt.Sprintf(".global .u32 c%d;", i), p.body+fmt.Sprintf("red.global.add.u32 [c%d], 1;", i)
	}
	p.options.Workers = 2
	m := p.run(t)
	for _, a := range m.globals {
		if a.Variable != nil && Get(a.data, 4) != 64*WarpSize {
			t.Fatalf("%s is %d", a.Name, Get(a.data, 4))
		}
	}
	if kept := len(m.crew.slabs.sums); kept > 2*tasksPerWorker*mostSummed || m.crew.slabs.used != 0 {
		t.Errorf("%d sums are kept, and %d bytes still lent", kept, m.crew.slabs.used)
	}
}
