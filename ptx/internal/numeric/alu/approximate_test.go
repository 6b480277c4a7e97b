package alu

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var everyInput = flag.Bool("every-input", false, "check all 2³² inputs of each approximate instruction")

// testdata/sums.json has a GPU's answers as sums. An instruction's inputs are numbered x, from 0 to 2³², and
// sum s covers the 2²³ from s·2²³ on: each result times 2i+1, where i counts within the span. A 16-bit
// instruction has one span of all its inputs. A division divides scattered(x) by x. An f64 has x in its upper
// half and scattered(x) in its lower, and its result's halves are joined by xor.
func spanSum(o *Op, span uint32) (sum uint64) {
	scattered := func(x uint32) uint64 { return uint64(x * 0x9e3779b1) }
	bits, count := o.Dests[0].Type.Bits(), uint32(1<<23)
	if bits == 16 {
		count = 1 << 16
	}
	for i := range count {
		x := span<<23 + i
		a := uint64(x)
		if bits == 64 {
			a = a<<32 | scattered(x)
		} else if len(o.Sources) == 2 {
			a = scattered(x)
		}
		result := o.single(a, uint64(x), 0)
		sum += uint64(uint32(result>>32^result)) * uint64(2*i+1)
	}
	return sum
}

func TestApproximationsGiveTheGPUsBits(t *testing.T) {
	var recorded map[string][]string
	data, err := os.ReadFile("testdata/sums.json")
	if err == nil {
		err = json.Unmarshal(data, &recorded)
	}
	if err != nil {
		t.Fatal(err)
	}
	for mnemonic, sums := range recorded {
		t.Run(mnemonic, func(t *testing.T) {
			t.Parallel()
			o := approximation(t, mnemonic)
			for span, want := range sums {
				if !*everyInput && len(sums) > 1 && !isSampled(mnemonic, span) {
					continue
				}
				if got := fmt.Sprintf("%016x", spanSum(o, uint32(span))); got != want {
					t.Errorf("the inputs from %#08x on sum to %s, want %s", span<<23, got, want)
				}
			}
		})
	}
}

func TestARowOfApproximationsIsItsLanes(t *testing.T) {
	for name := range strings.FieldsSeq("rcp.approx rsqrt.approx sqrt.approx lg2.approx ex2.approx sin.approx cos.approx div.approx div.full") {
		for _, mnemonic := range []string{name + ".f32", name + ".ftz.f32", "tanh.approx.f32"} {
			o := approximation(t, mnemonic)
			var d, a, b [32]uint32
			for row := range uint32(4096) {
				for i := range uint32(32) {
					a[i], b[i] = (row*32+i)*0x9e3779b1, (row*32+i)<<15|row&1*row
				}
				if len(o.Sources) == 1 {
					a = b
				}
				o.Row(&d, &a, &b)
				for i, got := range d {
					if want := o.single(uint64(a[i]), uint64(b[i]), 0); uint64(got) != want {
						t.Fatalf("%s of %#x, %#x gives %#x, want %#x", mnemonic, a[i], b[i], got, want)
					}
				}
			}
		}
	}
}

// isSampled picks the spans where most happens: around 1 with .ftz, and at the ends of the range without.
func isSampled(mnemonic string, span int) bool {
	switch {
	case testing.Short():
		return span == 126 && strings.Contains(mnemonic, ".ftz")
	case strings.Contains(mnemonic, ".ftz"):
		return span == 126 || span == 127 || span == 256+128
	}
	return span == 0 || span == 128 || span == 253 || span == 256+133
}

func approximation(t testing.TB, mnemonic string) *Op {
	operands := map[string]string{"16": " h, h", "32": " r, r", "64": " w, w"}[mnemonic[len(mnemonic)-2:]]
	if strings.HasPrefix(mnemonic, "div") {
		operands += ", r"
	}
	o, err := Decode(parse(t, mnemonic+operands))
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func BenchmarkApproximations(b *testing.B) {
	for name := range strings.FieldsSeq("rcp rsqrt sqrt lg2 ex2 sin tanh") {
		b.Run(name, func(b *testing.B) {
			o, x := approximation(b, name+".approx.f32"), uint64(0)
			for b.Loop() {
				x += 0x1357
				o.single(0x3f000000+x&0xffffff, 0, 0)
			}
		})
	}
}
