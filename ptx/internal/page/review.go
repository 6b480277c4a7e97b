package page

import (
	"errors"
	"fmt"
	"time"

	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx/internal/debug"
	"github.com/warpglass/warpglass/ptx/internal/profile"
	"github.com/warpglass/warpglass/ptx/internal/run/guess"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/nonfinite"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// Checkers and profiler can only go forward, so the page reviews a run on a second machine, which
// follows the debugger's between the user's moves.
const (
	reviewSlice  = 8 * time.Millisecond // a step that the user asks for waits this long at most
	reviewChunk  = 256                  // steps between looks at the clock
	reviewMemory = 512 << 20            // of buffers; two machines with more would not fit into WebAssembly's 4 GiB
)

type reviewRequest struct {
	Until int64 `json:"until"` // a step
	Anew  bool  `json:"anew"`  // start over
	Check bool  `json:"check"` // with the checkers, when starting
}

type review struct {
	Step      int64             `json:"step"`
	Complete  bool              `json:"complete"` // the run has ended
	Findings  []finding.Finding `json:"findings"`
	Doubts    []guess.Doubt     `json:"doubts"`
	Weighing  bool              `json:"weighing"` // there may be more findings and doubts at this step
	Unchecked []string          `json:"unchecked"`
	NonFinite *finding.Finding  `json:"nonFinite,omitempty"` // apart from the findings, since it may be meant
	Remarks   []finding.Remark  `json:"remarks"`
}

type profileAnswer struct {
	*profile.Profile
	Counters map[string]int64 `json:"counters"`
}

func addReviewCalls(table rpc.Table, session *Session) {
	handleRun(table, session, "review.more", session.review)
	rpc.Handle(table, "review.profile", func(struct{}) (*profileAnswer, error) {
		if session.watched == nil {
			return nil, errNoRun
		}
		return &profileAnswer{session.watched.Profiler.Profile(), session.watched.Counters.ByName()}, nil
	})
	rpc.Handle(table, "review.picture", func(line int) (*profile.Picture, error) {
		if session.watched == nil {
			return nil, errNoRun
		}
		return session.watched.Profiler.Picture(line), nil
	})
}

var errNoRun = errors.New("nothing is running")

func (s *Session) review(d *debug.Debugger, request reviewRequest) (answer review, err error) {
	if s.watched == nil || request.Anew {
		if d.Job().Launch.Size() > reviewMemory {
			return answer, fmt.Errorf("the page checks and profiles launches with up to %d MiB of buffers; use warpglass run --check --profile", reviewMemory>>20)
		}
		s.weighing.latest, s.weighing.work.key = verdict{}, nil
		var others []*sim.Observer
		s.nonFinite = nonfinite.Checker{}
		if request.Check {
			others = append(others, s.nonFinite.Observer())
		}
		if s.watched, err = d.Job().Watch(request.Check, true, others...); err != nil {
			return answer, err
		}
	}
	w := s.watched
	for start := time.Now(); w.Status() == sim.Running && w.Steps() < request.Until && time.Since(start) < reviewSlice; {
		w.Run(min(request.Until-w.Steps(), reviewChunk))
	}
	answer = review{Step: w.Steps(), Complete: w.Status() != sim.Running, Findings: w.Findings(), Unchecked: w.Checkers.Notes(), Remarks: w.Checkers.Remarks(), NonFinite: s.nonFinite.First}
	if inferred := d.Job().Inferred; inferred != nil {
		s.weighing.weigh(&answer, inferred, w, answer.Complete || answer.Step >= request.Until)
	}
	return answer, nil
}
