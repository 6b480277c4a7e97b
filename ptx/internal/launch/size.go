package launch

import (
	"fmt"

	"github.com/warpglass/warpglass/internal/words"
)

// Summary says in a line how large the launch is.
func (l *Launch) Summary() string {
	step := l.Steps[0]
	threads := fmt.Sprintf("%s of %s", words.Count(step.Grid.Count(), "block"), words.Count(step.Block.Count(), "thread"))
	if len(l.Steps) > 1 {
		threads = words.Count(uint64(len(l.Steps)), "step")
	} else if step.OptiX != nil {
		threads = words.Count(step.OptiX.Size.Count(), "thread") + " on a model of the OptiX runtime"
	}
	return threads + ", " + words.Count(uint64(len(l.Buffers)), "buffer")
}

// CheckWarps refuses a checked launch that cannot end within a number of warp-instructions,
// because it has more warps than that.
func (l *Launch) CheckWarps(limit int64) error {
	const warpSize = 32
	warps := 0.0
	for _, s := range l.Steps {
		field, blocks, threads := "grid", s.Grid.Count(), s.Block.Count()
		if s.OptiX != nil {
			field, blocks, threads = "optix.size", 1, s.OptiX.Size.Count()
		}
		warps += float64(blocks) * float64((threads+warpSize-1)/warpSize)
		if warps > float64(limit) {
			return l.errorf(join(s.path, field), "the launch has %.0f warps, and the instruction limit is %d for all of them together", warps, limit)
		}
	}
	return nil
}
