//go:build unix

package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// The ordinary set, and the tight loops that are measured beside it.
const (
	shortLaunches = "timing/*/*.short.json"
	tightLoops    = "bench/*/launch.json"
)

func (b *bench) oneCore() {
	printHeading("old", "new")
	jobs, sides := b.chosen(b.jobs(shortLaunches)), b.bothBuilds(1)
	rows := compareTimes(jobs, sides, 2*b.rounds-1) // these are short, and vary most
	b.addMean("warpglass run, whole command, one core", rows)
	for i := range rows {
		instructions := sides[1].run(jobs[i]).threadInstructions / 1000
		rows[i].unit, rows[i].figures = rate, [2]float64{instructions / rows[i].figures[0], instructions / rows[i].figures[1]}
	}
	b.addMean("  in thread-instructions", rows)
	b.addMean("  the tight loops", compareTimes(b.chosen(b.jobs(tightLoops)), sides, b.rounds))
}

// twoCores runs the ordinary set at full size. A launch that takes less than a second is repeated until it does.
func (b *bench) twoCores() {
	if runtime.NumCPU() < 2 {
		fmt.Println("This machine has one core.")
		return
	}
	printHeading("one core", "two")
	folder := must(os.MkdirTemp("", "warpglass-bench"))
	defer func() { _ = os.RemoveAll(folder) }()
	sides := [2]side{{binary: b.builds[1], cores: 1}, {binary: b.builds[1], cores: 2}}
	var rows, single, ceilings []row
	for _, full := range b.chosen(b.jobs(shortLaunches)) {
		full.launch = strings.Replace(full.launch, ".short.json", ".launch.json", 1)
		j, times := full, 1
		for took := sides[0].run(j).milliseconds; took < 1000; took = sides[0].run(j).milliseconds {
			times = int(math.Ceil(float64(times) * 1100 / took))
			j = full.repeated(times, folder)
			j.name = fmt.Sprintf("%s, %d times", full.name, times)
		}
		rows = append(rows, compareTimes([]job{j}, sides, b.rounds)...)
		if times == 1 {
			single = append(single, rows[len(rows)-1])
		}
		j.name = "  two processes, each"
		ceilings = append(ceilings, compareTimes([]job{j}, [2]side{sides[0], {binary: b.builds[1], cores: 1, doubled: true}}, 1)...)
	}
	b.addMean("a second or more: new on one core, and on two", rows)
	b.addMean("  of those, the launches that were not repeated", single)
	b.addMean("  what the machine allows: two processes at once", ceilings)
}

func (b *bench) check() {
	printHeading("old", "new")
	b.addMean("with --check, one core", compareTimes(b.chosen(b.jobs(shortLaunches)), b.bothBuilds(1, "--check"), b.rounds))
}

// matrix runs kernels of the corpus on larger launches than their recordings have.
func (b *bench) matrix() {
	printHeading("old", "new")
	var jobs []job
	for _, path := range must(filepath.Glob("internal/bench/matrix/*.json")) {
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		jobs = append(jobs, job{name, filepath.Join(b.corpus, "tensor", name, "kernel.ptx"), path})
	}
	b.addMean("mma, wmma, wgmma: whole command, one core", compareTimes(b.chosen(jobs), b.bothBuilds(1), b.rounds))
}

// memory compares the peaks of resident memory on large launches.
func (b *bench) memory() {
	printHeading("old", "new")
	corpus := func(names ...string) []job {
		return slices.DeleteFunc(b.jobs("timing/*/*.launch.json"), func(j job) bool { return !slices.Contains(names, j.name) })
	}
	compare := func(jobs []job, sides [2]side, unit string, figure func(peak, buffers float64) float64) (rows []row) {
		for _, j := range b.chosen(jobs) {
			r := row{name: strings.Join(append([]string{j.name}, sides[0].flags...), " "), unit: unit, note: fmt.Sprintf("%.0f MB of buffers", j.bufferBytes()/1e6)}
			for i, s := range sides {
				r.figures[i] = figure(s.run(j).peakBytes, j.bufferBytes())
			}
			r.print()
			rows = append(rows, r)
		}
		return rows
	}
	b.addLargest("memory of a plain run, beyond its buffers", compare(corpus("histogram_global", "particles_soa", "transpose_naive"),
		b.bothBuilds(2), "MB", func(peak, buffers float64) float64 { return (peak - buffers) / 1e6 }))
	b.addLargest("all memory with --check, for a byte of buffer", compare(append(corpus("particles_soa_float4", "reduce_many"), jobsAt("internal/bench/sharing/*.json")...),
		b.bothBuilds(2, "--check"), "B", func(peak, buffers float64) float64 { return peak / buffers }))
}
