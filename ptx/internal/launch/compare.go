package launch

import (
	"bytes"
	"math"
)

// Tolerance lets an element pass when it is within ULP units in the last place of the expected one,
// or within Abs + Rel×|expected|. Any NaN then matches any other.
type Tolerance struct {
	ULP uint64  `json:"ulp,omitempty"`
	Abs float64 `json:"abs,omitempty"`
	Rel float64 `json:"rel,omitempty"`
	Why string  `json:"why,omitempty"`
}

// Difference is one element that is not as expected.
type Difference struct {
	Index    int    `json:"index"`
	Got      string `json:"got"`
	Want     string `json:"want"`
	GotBits  uint64 `json:"gotBits,string"`
	WantBits uint64 `json:"wantBits,string"`
	ULP      uint64 `json:"ulp,string"` // zero if either is NaN
}

// Comparison sums up how two buffers differ.
type Comparison struct {
	Differing int          `json:"differing"`
	MaxULP    uint64       `json:"maxUlp,string"` // among the differing elements
	First     []Difference `json:"first,omitempty"`
}

// rank returns a value's position in its type's order. Both zeros have the same.
func (t Type) rank(bits uint64) uint64 {
	switch {
	case t.IsFloat() && bits&t.signBit() != 0:
		return t.signBit() - bits&^t.signBit()
	case t.IsFloat() || t.IsSigned():
		return bits ^ t.signBit()
	}
	return bits
}

// ULP returns how many values of the type lie from a to b, or zero if either is NaN.
func (t Type) ULP(a, b uint64) uint64 {
	if math.IsNaN(t.Float(a)) || math.IsNaN(t.Float(b)) {
		return 0
	}
	return max(t.rank(a), t.rank(b)) - min(t.rank(a), t.rank(b))
}

// Within reports whether got passes for want. A nil tolerance asks for equal bits.
func (t Type) Within(got, want uint64, tolerance *Tolerance) bool {
	if got == want || tolerance == nil {
		return got == want
	}
	g, w := t.Float(got), t.Float(want)
	if math.IsNaN(g) || math.IsNaN(w) {
		return math.IsNaN(g) && math.IsNaN(w)
	}
	distance := math.Abs(g - w)
	if !t.IsFloat() {
		distance = float64(t.ULP(got, want))
	}
	return t.ULP(got, want) <= tolerance.ULP || !math.IsInf(w, 0) && distance <= tolerance.Abs+float64(tolerance.Rel*math.Abs(w))
}

// Compare compares two buffers of the same size and lists at most keep of their differences.
func Compare(t Type, got, want []byte, tolerance *Tolerance, keep int) (c Comparison) {
	if bytes.Equal(got, want) {
		return c
	}
	for i := range min(len(got), len(want)) / t.Size() {
		g, w := t.Get(got, i), t.Get(want, i)
		if t.Within(g, w, tolerance) {
			continue
		}
		c.Differing++
		c.MaxULP = max(c.MaxULP, t.ULP(g, w))
		if len(c.First) < keep {
			c.First = append(c.First, Difference{i, t.Text(g), t.Text(w), g, w, t.ULP(g, w)})
		}
	}
	return c
}
