package sim

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"
	"time"
)

// BenchmarkKernels runs each benchmark kernel, and beside it a plain Go version of the same job.
func BenchmarkKernels(b *testing.B) {
	twins := map[string]func(m *Device) [][]uint32{
		"integer_hash": plainHash, "mandelbrot": plainMandelbrot, "matmul_tiled": plainMatmul, "shuffle_reduction": plainReduction,
	}
	for _, c := range corpusCases(b, "bench") {
		b.Run(c.Name, func(b *testing.B) {
			var simulated, plain time.Duration
			var instructions int64
			for b.Loop() {
				m := c.start(b, Options{})
				start := time.Now()
				m.Finish()
				middle := time.Now()
				results := twins[c.Name](m)
				simulated, plain = simulated+middle.Sub(start), plain+time.Since(middle)
				instructions += m.ThreadInstructions()
				c.check(b, m)
				checkTwin(b, m, results)
			}
			b.ReportMetric(float64(instructions)/1e6/simulated.Seconds(), "M-thread-instr/s")
			b.ReportMetric(float64(simulated.Nanoseconds())/float64(b.N), "ns/op")
			b.ReportMetric(float64(plain.Nanoseconds())/float64(b.N), "plain-Go-ns/op")
		})
	}
}

func checkTwin(b *testing.B, m *Device, results [][]uint32) {
	for i, words := range results {
		buffer := m.Find(Get(m.Launch().Arguments[i], 8))
		if !slices.Equal(must(binary.Append(nil, binary.LittleEndian, words)), buffer.Bytes()) {
			b.Fatalf("the plain version computes another %s", buffer.Name)
		}
	}
}

func argument(m *Device, i int) uint32 { return uint32(Get(m.Launch().Arguments[i], 4)) }

func mix(x uint32) uint32 {
	x = (x ^ x>>16) * 0x7feb352d
	x = (x ^ x>>15) * 0x846ca68b
	return x ^ x>>16
}

func plainHash(m *Device) [][]uint32 {
	out, rounds := make([]uint32, m.Launch().Grid[0]*m.Launch().Block[0]), argument(m, 1)
	for t := range out {
		x := uint32(t)
		for i := range rounds {
			x = mix(x + i)
		}
		out[t] = x
	}
	return [][]uint32{out}
}

func plainMandelbrot(m *Device) [][]uint32 {
	k := m.Launch()
	rows, columns := make([]uint32, k.Grid[1]*k.Block[1]), make([]uint32, k.Grid[0]*k.Block[0])
	x0, y0, step := math.Float32frombits(argument(m, 2)), math.Float32frombits(argument(m, 3)), math.Float32frombits(argument(m, 4))
	limit := argument(m, 5)
	for py := range rows {
		for px := range columns {
			cx, cy := x0+float32(float32(px)*step), y0+float32(float32(py)*step)
			var x, y float32
			var n uint32
			for ; n < limit && float32(x*x)+float32(y*y) <= 4; n++ {
				x, y = float32(x*x)-float32(y*y)+cx, float32(2*x*y)+cy
			}
			rows[py] += n
			columns[px] += n
		}
	}
	return [][]uint32{rows, columns}
}

func plainMatmul(m *Device) [][]uint32 {
	n := int(argument(m, 2))
	a, b := make([]float32, n*n), make([]float32, n*n)
	for i := range a {
		a[i], b[i] = float32(i*37>>3&15-8), float32(i*91>>3&15-8)
	}
	sums := make([]float32, 2*n)
	for row := range n {
		for column := range n {
			var sum float32
			for k := range n {
				sum += a[row*n+k] * b[k*n+column]
			}
			sums[row] += sum
			sums[n+column] += sum
		}
	}
	words := make([]uint32, len(sums))
	for i, sum := range sums {
		words[i] = math.Float32bits(sum)
	}
	return [][]uint32{words[:n], words[n:]}
}

func plainReduction(m *Device) [][]uint32 {
	out, threads := make([]uint32, m.Launch().Grid[0]), m.Launch().Block[0]
	for block := range out {
		for range argument(m, 1) {
			var total uint32
			for t := range threads {
				total += mix(uint32(block)*threads + t + out[block])
			}
			out[block] = total
		}
	}
	return [][]uint32{out}
}
