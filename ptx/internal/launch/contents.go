package launch

import (
	"math"
	"math/bits"
)

// Form tells how a launch file gives a buffer's contents.
type Form uint8

// The forms.
const (
	Zeros    Form = iota
	Values        // Data, written as numbers
	Base64        // Data
	File          // Data, read from Path
	Repeat        // the elements of Data over and over
	Sequence      // Start, Start+Step, …
	Random        // from Min to Max, by Seed
)

// Contents describes elements without holding more of them than the file did.
type Contents struct {
	Type  Type
	Count int64
	Form  Form
	Data  []byte
	Path  string
	// TypeFromFile is the type of the .npy file, if the launch names none itself.
	TypeFromFile string

	Start, Step uint64 // bits of f64 for a floating-point Type, otherwise two's complement
	Min, Max    uint64 // bits of Type
	Seed        uint64
}

// Size returns the number of bytes.
func (c *Contents) Size() int64 { return c.Count * int64(c.Type.Size()) }

// Bytes returns the contents in a new slice.
func (c *Contents) Bytes() []byte {
	data := make([]byte, c.Size())
	c.Fill(data)
	return data
}

// Fill writes the contents to data, which holds Size zeros.
func (c *Contents) Fill(data []byte) {
	switch c.Form {
	case Values, Base64, File:
		copy(data, c.Data)
	case Repeat:
		for done := copy(data, c.Data); done > 0 && done < len(data); {
			done += copy(data[done:], data[:done])
		}
	case Sequence, Random:
		data = data[:0]
		for i := range uint64(c.Count) {
			data = c.Type.Append(data, c.generate(i))
		}
	}
}

// generate returns element i of a sequence or of random contents. Stored launch files depend on
// every bit of it, on every platform: the conversions keep Go from fusing multiply and add.
func (c *Contents) generate(i uint64) uint64 {
	t := c.Type
	switch {
	case c.Form == Sequence && t.IsFloat():
		return t.FromFloat(math.Float64frombits(c.Start) + float64(float64(i)*math.Float64frombits(c.Step)))
	case c.Form == Sequence:
		return c.Start + i*c.Step
	case t.IsFloat():
		u := float64(splitMix(c.Seed, i)>>11) * 0x1p-53
		return t.FromFloat(float64(t.Float(c.Min)*(1-u)) + float64(t.Float(c.Max)*u))
	}
	choices := (c.Max-c.Min)&t.mask() + 1
	if choices == 0 {
		return splitMix(c.Seed, i)
	}
	choice, _ := bits.Mul64(splitMix(c.Seed, i), choices)
	return c.Min + choice
}

// splitMix returns output i of the SplitMix64 generator.
func splitMix(seed, i uint64) uint64 {
	z := seed + (i+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// stepType returns the type in which a sequence of t counts.
func stepType(t Type) Type {
	if t.IsFloat() {
		return F64
	}
	return S64
}
