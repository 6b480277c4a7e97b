package launch

import (
	"golang.org/x/sys/cpu"

	"github.com/warpglass/warpglass/ptx/internal/numeric/exact"
)

// randomByVectors writes as many random elements as it can, four at a time, and returns their bytes.
func (c *Contents) randomByVectors(data []byte, first uint64) int {
	t, choices := c.Type, (c.Max-c.Min)&c.Type.mask()+1
	data = data[:len(data)/(4*t.Size())*4*t.Size()]
	if !cpu.X86.HasAVX2 || len(data) == 0 {
		return 0
	}
	var states [4]splitMix
	for i := range states {
		states[i] = splitMixAt(c.Seed, first+uint64(i)+1)
	}
	switch {
	case t == F32:
		randomSingles(data, &states, t.Float(c.Min), t.Float(c.Max))
	case t == F16 && exact.F16.IsFinite(c.Min) && exact.F16.IsFinite(c.Max):
		randomHalves(data, &states, t.Float(c.Min), t.Float(c.Max))
	case t.Size() == 4 && choices < 1<<32:
		randomWords(data, &states, c.Min, choices)
	default:
		return 0
	}
	return len(data)
}

//go:noescape
func randomSingles(data []byte, states *[4]splitMix, low, high float64)

//go:noescape
func randomHalves(data []byte, states *[4]splitMix, low, high float64)

//go:noescape
func randomWords(data []byte, states *[4]splitMix, low, choices uint64)
