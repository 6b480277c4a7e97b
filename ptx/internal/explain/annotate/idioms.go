package annotate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/analysis"
)

// Idiom is a stretch of code with a name.
type Idiom struct {
	Name   string `json:"name"`
	Detail string `json:"detail,omitempty"`
	About  string `json:"about"`
	Line   int    `json:"line"`
	// Ranges are the first and last line of each unbroken part.
	Ranges       [][2]int `json:"ranges"`
	Instructions int      `json:"instructions"`
	Blocks       []int32  `json:"blocks,omitempty"` // if it consists of whole blocks of the graph
	Folds        bool     `json:"folds"`            // its name can stand in for its code
	Cold         bool     `json:"cold,omitempty"`   // it almost never runs
}

var idiomWords = [...]struct{ name, about string }{
	analysis.GlobalIndex:      {"global thread index", "Numbers the threads of the whole grid along one axis."},
	analysis.BoundsGuard:      {"bounds guard", "The grid is rounded up to whole blocks, so the threads past the end of the data skip the work."},
	analysis.GridStrideLoop:   {"grid-stride loop", "Each thread steps by the size of the whole grid, so any grid covers the data and neighbours stay adjacent."},
	analysis.ConstantDivision: {"division by a constant", "GPUs have no integer divider, so the compiler multiplies by a scaled reciprocal or shifts."},
	analysis.ShuffleReduction: {"shuffle reduction", "Lanes combine their values in pairs, halving the distance each time, without shared memory."},
	analysis.RangeReduction: {"large-argument range reduction", "The slow path of sin, cos or tan, taken only for huge or infinite arguments. It multiplies by a table of the bits of 2/π " +
		"(__cudart_i2opi), which is why the function has a local array and f64 arithmetic. __sinf, __cosf or --use_fast_math remove it."},
	analysis.TrigQuadrant:   {"inlined sin or cos: quadrant", "Finds the nearest multiple of π/2 and subtracts it in three parts, to keep every bit."},
	analysis.TrigPolynomial: {"inlined sin or cos: polynomial", "A short polynomial that is accurate between −π/4 and π/4."},
	analysis.ExpFloat:       {"inlined expf", "Splits x·log2(e) into a whole power of two and a fraction for the ex2 unit. __expf is shorter and less exact."},
	analysis.ExpDouble:      {"inlined exp", "Splits x into a multiple of ln 2 and a rest, for which a long polynomial gives double precision."},
	analysis.LogFloat:       {"inlined logf", "Takes the exponent from the float's bits, and a polynomial of the rest. __logf is shorter and less exact."},
	analysis.PCGStep:        {"PCG32 random number", "Steps a 64-bit linear congruential generator, and scrambles its old state into 32 bits with a shift, an XOR and a rotation."},
	analysis.PCGJump:        {"PCG32 skip-ahead", "Moves the generator many steps at once by repeated squaring, so that each thread has its own stretch of the sequence."},
	analysis.Philox:         {"Philox random number", "Rounds of wide multiplications and XORs turn a counter and a key into random bits."},
}

// idioms lists the idioms in source order.
func (d describer) idioms() (idioms []Idiom) {
	for _, found := range d.Idioms() {
		kind := found.Kind
		if kind == analysis.SinePolynomial || kind == analysis.CosinePolynomial {
			kind = analysis.TrigPolynomial
		}
		item := Idiom{
			Name: idiomWords[kind].name, Detail: d.idiomDetail(found), About: idiomWords[kind].about, Line: d.line(found.Instructions[len(found.Instructions)-1]),
			Instructions: len(found.Instructions), Blocks: found.Blocks, Folds: found.Folds(), Cold: found.Cold(),
		}
		for k, i := range found.Instructions {
			if k == 0 || i != found.Instructions[k-1]+1 {
				item.Ranges = append(item.Ranges, [2]int{d.firstLine(i, found.Blocks != nil), 0})
			}
			item.Ranges[len(item.Ranges)-1][1] = d.Module.Source.Line(max(d.Code[i].Span.End-1, 0))
		}
		if !found.Computes() {
			item.Line = item.Ranges[0][0]
		}
		idioms = append(idioms, item)
	}
	slices.SortStableFunc(idioms, func(a, b Idiom) int { return cmp.Compare(a.Line, b.Line) })
	return idioms
}

func (d describer) idiomDetail(idiom analysis.Idiom) string {
	switch idiom.Kind {
	case analysis.GlobalIndex:
		return d.cuda.Assignment(idiom.Value)
	case analysis.BoundsGuard:
		return "if (" + d.cuda.Note(idiom.Value) + ")"
	case analysis.ConstantDivision:
		return d.cuda.Division(d.Divisions()[idiom.Value])
	case analysis.ShuffleReduction:
		combine := d.Term(idiom.Value).Instruction().Op
		if idiom.Steps == 0 {
			return combine.String() + ", one step each round"
		}
		return fmt.Sprintf("%s over %d lanes", combine, 1<<min(idiom.Steps, 5))
	case analysis.SinePolynomial:
		return "sinf"
	case analysis.CosinePolynomial:
		return "cosf"
	}
	return ""
}
