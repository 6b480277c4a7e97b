// Fit writes tables.go from a folder of a GPU's recorded answers. It needs the xz program.
//
// Each answer confines the unit's sum to an interval. Least squares comes close to a segment's linear and
// square coefficients, and the whole numbers near those are tried until a constant satisfies every interval.
package main

import (
	"encoding/binary"
	"fmt"
	"go/format"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/numeric/approx/quadratic"
	"github.com/warpglass/warpglass/ptx/internal/numeric/exact"
)

// table says how a recording bears on a table.
type table struct {
	name  string
	first uint32 // the recording's first input
	grain int64  // the unit drops what is less than this from its sum
	// place returns the position that an input looks up, and the bits after the point in the sum there.
	// It returns a scale of zero for an input that the table has no part in.
	place func(input uint32) (position uint32, scale int)
}

const one = 0x3f800000

var tables = []table{
	{"rcp", one, 1, func(x uint32) (uint32, int) { return (x - one) << 1, 40 }},
	{"rsqrt", one, 1, func(x uint32) (uint32, int) { return x - one, 40 * int(min(x-one, 1)) }},
	{"sqrt", one, 1, func(x uint32) (uint32, int) { return x - one, 40 }},
	{"lg2", one, 4, func(x uint32) (uint32, int) { return x - one, 38 * int(min(x-one, 1)) }},
	{"ex2", one, 1, func(x uint32) (uint32, int) { return x - one, 37 }},
	{"sin", 0x3f000000, 1, func(x uint32) (uint32, int) {
		_, position := quadratic.Phase(exact.F32.Value(exact.F32.Mul(uint64(x), 0x3e22f983, exact.TowardZero)), 0)
		return position, 37
	}},
	{"tanh", 0x3b000000, 1, func(x uint32) (uint32, int) {
		exponent := int(x>>23) - 127
		if binade := exponent - quadratic.FirstTanhExponent; binade < 0 || binade >= len(quadratic.TanhBinades) {
			return 0, 0
		}
		return quadratic.TanhPosition(exponent, x&(1<<23-1))
	}},
}

func main() {
	var text strings.Builder
	text.WriteString("// Code generated from a GPU's recorded answers by \"go generate\". DO NOT EDIT.\n\npackage approx\n\n")
	text.WriteString("import \"github.com/warpglass/warpglass/ptx/internal/numeric/approx/quadratic\"\n")
	for _, t := range tables {
		fmt.Fprintf(&text, "\nvar %sTable = [...]quadratic.Segment{", t.name)
		for i, s := range t.fit(os.Args[1]) {
			if i%4 == 0 {
				text.WriteString("\n")
			}
			fmt.Fprintf(&text, "{%#x, %d, %d},", s.Constant, s.Linear, s.Square)
		}
		text.WriteString("\n}\n")
	}
	source, err := format.Source([]byte(text.String()))
	if err == nil {
		err = os.WriteFile("tables.go", source, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// interval holds the sums from low up to, but without, high.
type interval struct{ low, high int64 }

// read returns the interval at each position of the table. One that no input reached is empty.
func (t table) read(folder string) (sums []interval) {
	deltas, err := exec.Command("xz", "-dc", filepath.Join(folder, fmt.Sprintf("%s-%08x.delta.xz", t.name, t.first))).Output()
	if err != nil {
		log.Fatal(t.name, ": ", err)
	}
	var answer uint32
	for i := range len(deltas) / 4 {
		answer += binary.LittleEndian.Uint32(deltas[4*i:])
		position, scale := t.place(t.first + uint32(i))
		if scale == 0 {
			continue
		}
		for int(position) >= len(sums) {
			sums = append(sums, make([]interval, 1<<quadratic.Bits)...)
		}
		fixed := func(bits uint32) int64 { return int64(math.Ldexp(float64(math.Float32frombits(bits&^(1<<31))), scale)) }
		sums[position] = interval{fixed(answer), max(fixed(answer+1), fixed(answer)+t.grain)}
	}
	return sums
}

func (t table) fit(folder string) (segments []quadratic.Segment) {
	var slacks []int64
	for sums := range slices.Chunk(t.read(folder), 1<<quadratic.Bits) {
		segment, slack := fitSegment(sums)
		if slack <= 0 {
			log.Fatalf("no quadratic gives segment %d of %s", len(segments), t.name)
		}
		segments, slacks = append(segments, segment), append(slacks, slack)
	}
	if t.grain > 1 {
		shareLowBits(segments, slacks)
	}
	return segments
}

// shareLowBits settles the constants' last bits, which show in logarithms below 1 but not in the recording.
// They are one bias, the same in every segment.
func shareLowBits(segments []quadratic.Segment, slacks []int64) {
	const mask = 1<<12 - 1
	for bias := range int64(mask + 1) {
		fits := true
		for i, s := range segments {
			fits = fits && (bias-s.Constant)&mask < slacks[i]
		}
		if fits {
			for i := range segments {
				segments[i].Constant += (bias - segments[i].Constant) & mask
			}
			return
		}
	}
	log.Fatal("the segments share no bias")
}

// fitSegment returns the segment with the least constant that fits, and how many constants do.
func fitSegment(sums []interval) (best quadratic.Segment, slack int64) {
	linear, square := leastSquares(sums)
	for _, l := range []int32{0, -1, 1} {
		for _, s := range []int32{0, -1, 1, -2, 2, -3, 3} {
			segment := quadratic.Segment{Linear: linear + l, Square: square + s}
			constants := interval{math.MinInt64, math.MaxInt64}
			for x, sum := range sums {
				if rest := segment.At(uint32(x)); sum.high != 0 {
					constants = interval{max(constants.low, sum.low-rest), min(constants.high, sum.high-rest)}
				}
			}
			if constants.high > constants.low {
				segment.Constant = constants.low
				return segment, constants.high - constants.low
			}
		}
	}
	return best, 0
}

// leastSquares estimates a segment's coefficients, giving narrow intervals more weight.
func leastSquares(sums []interval) (linear, square int32) {
	var normal [3][4]float64
	for x, sum := range sums {
		if sum.high == 0 {
			continue
		}
		terms := [4]float64{1, float64(x), float64(quadratic.Square(uint32(x))), float64(sum.low+sum.high) / 2}
		for row := range normal {
			for column := range terms {
				normal[row][column] += terms[row] * terms[column] / float64(sum.high-sum.low)
			}
		}
	}
	for pivot := range normal {
		for row := range normal {
			factor := normal[row][pivot] / normal[pivot][pivot]
			for column := 0; column < 4 && row != pivot; column++ {
				normal[row][column] -= factor * normal[pivot][column]
			}
		}
	}
	return int32(math.Round(normal[1][3] / normal[1][1])), int32(math.Round(normal[2][3] / normal[2][2]))
}
