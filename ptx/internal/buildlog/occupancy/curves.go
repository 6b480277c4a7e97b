package occupancy

// Step says that up to and including To, an SM holds this many warps.
type Step struct {
	To    int `json:"to"`
	Warps int `json:"warps"`
}

// Curves are occupancy against each figure of a query while the others stay as they are.
type Curves struct {
	Block     []Step `json:"block"`
	Registers []Step `json:"registers"`
	Shared    []Step `json:"shared"`
}

// Plot returns the curves that pass through a query.
func Plot(q Query) (Curves, error) {
	a, err := check(q)
	if err != nil {
		return Curves{}, err
	}
	curve := func(figure *int, from, to, unit int) []Step {
		defer func(was int) { *figure = was }(*figure)
		var steps []Step
		for *figure = from; *figure <= to; *figure += unit {
			step := Step{*figure, warps(a, q)}
			if len(steps) > 0 && steps[len(steps)-1].Warps == step.Warps {
				steps = steps[:len(steps)-1]
			}
			steps = append(steps, step)
		}
		return steps
	}
	return Curves{
		Block:     curve(&q.Block, warpSize, MaxBlock, warpSize),
		Registers: curve(&q.Registers, 1, a.RegistersPerThread, 1),
		Shared:    curve(&q.Shared, 0, a.SharedPerBlock, a.SharedUnit),
	}, nil
}
