package page

import (
	"github.com/warpglass/warpglass/ptx/internal/run"
	"github.com/warpglass/warpglass/ptx/internal/run/guess"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
)

// verdict is what a guessed launch has shown, weighed against other guesses.
type verdict struct {
	findings []finding.Finding
	doubts   []guess.Doubt
}

// weighing is the verdicts on one review.
type weighing struct {
	work   sliced[verdict]
	latest verdict
}

// weigh parts a review's findings into findings and doubts, a slice at a time. Until that is done,
// the review keeps the verdict before, so that the page never accuses a kernel and takes it back.
func (w *weighing) weigh(r *review, inferred *run.Inferred, watched *run.Watched, caughtUp bool) {
	shown, done := r.Findings, false
	if caughtUp {
		var v verdict
		v, done = w.work.step([2]any{len(shown), r.Complete}, func(proceed func() bool) verdict {
			findings, doubts := inferred.Weigh(shown, watched.Fault(), proceed)
			return verdict{findings, doubts}
		})
		if done {
			w.latest = v
		}
	}
	r.Findings, r.Doubts, r.Weighing, r.Complete = w.latest.findings, w.latest.doubts, !done, r.Complete && done
}
