package sanitize_test

import (
	"path"
	"testing"
	"time"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
	"github.com/warpglass/warpglass/ptx/internal/run"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// BenchmarkCheckers runs each benchmark kernel on a bare machine, plain (with the counters that every
// run has), with all the checkers, and with the profile too, as the page does.
func BenchmarkCheckers(b *testing.B) {
	for _, name := range corpus.Glob(b, "bench/*/kernel.ptx") {
		dir := path.Dir(name)
		job := prepare(b, string(corpus.Read(b, name)), run.Options{Launch: corpus.Read(b, dir+"/launch.json")})
		b.Run(path.Base(dir), func(b *testing.B) {
			var bare, plain, checked, profiled time.Duration
			for b.Loop() {
				bare += timeToFinish(must(job.Device()))
				plain += timeToFinish(must(job.Watch(false, false)).Device)
				checked += timeToFinish(must(job.Watch(true, false)).Device)
				profiled += timeToFinish(must(job.Watch(true, true)).Device)
			}
			b.ReportMetric(float64(checked)/float64(b.N), "ns/op")
			b.ReportMetric(float64(plain)/float64(bare), "plain/bare")
			b.ReportMetric(float64(checked)/float64(plain), "checked/plain")
			b.ReportMetric(float64(profiled)/float64(plain), "checked+profiled/plain")
		})
	}
}

func timeToFinish(m *sim.Device) time.Duration {
	start := time.Now()
	m.Finish()
	return time.Since(start)
}
