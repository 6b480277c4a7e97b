package guess

import (
	"cmp"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/launch"
)

// The host chooses a tensor map's tile, and a kernel given another waits for ever for its bytes.
// The PTX still hints at the size: in where the tiles go, and in the bytes that an mbarrier expects.

// tileBatch is the tensor copies that follow one expect_tx.
type tileBatch struct {
	expected int64
	loads    []tileLoad
}

type tileLoad struct {
	from *region
	to   value
}

func (f *frame) expectBytes(in *ir.Instruction) {
	if count := f.read(&in.Operands[len(in.Operands)-1]); count.isConstant() {
		f.batches = append(f.batches, tileBatch{expected: count.constant})
	}
}

func (f *frame) tensorCopy(in *ir.Instruction, operand int) {
	tuple, isStore := &in.Operands[operand], operand == 0
	address := f.read(&tuple.Items[0])
	r := f.resolve(&address, syntax.Generic, 1)
	if r == nil {
		return
	}
	r.cell(address.constant, launch.TensorMapSize).roles |= tensorMap
	r.tensorRank = min(max(len(tuple.Items[1].Items), 1), 5)
	r.im2col = r.tensorRank >= 3 && in.Has(mod.Im2col, mod.Im2colNoOffs)
	r.written, r.read = r.written || isStore, r.read || !isStore
	if last := len(f.batches) - 1; !isStore && last >= 0 {
		f.batches[last].loads = append(f.batches[last].loads, tileLoad{r, f.read(&in.Operands[0])})
	}
}

// tileBytes returns the likely size of the tiles of a tensor map, or zero. One that is only stored
// through is taken to be like the first that is loaded.
func (f *facts) tileBytes(r *region) (size int64) {
	for _, batch := range f.batches {
		for i, load := range batch.loads {
			if load.from == r {
				return batch.sizes()[i]
			} else if size == 0 {
				size = batch.sizes()[i]
			}
		}
	}
	return size
}

// sizes splits the expected bytes by the distance between stages, or else between tiles, or else evenly.
func (b tileBatch) sizes() []int64 {
	sizes, total := make([]int64, len(b.loads)), int64(0)
	for i, load := range b.loads {
		sizes[i] = load.to.step
		total += sizes[i]
	}
	if total == b.expected {
		return sizes
	}
	left := b.expected
	for i, load := range b.loads {
		sizes[i] = left / int64(len(b.loads)-i)
		if i+1 < len(b.loads) && b.loads[i+1].to.place == load.to.place {
			if gap := b.loads[i+1].to.constant - load.to.constant; gap > 0 && gap <= left {
				sizes[i] = gap
			}
		}
		left -= sizes[i]
		if left == 0 {
			left = b.expected // the rest are for another barrier
		}
	}
	return sizes
}

// tensorMap makes the map that matrix kernels use most, whose tiles have rows of 128 swizzled bytes.
func (b *builder) tensorMap(r *region, label string) launch.Value {
	const rowBytes, mostRows = 128, 256
	m := &launch.TensorMap{Type: launch.F32, Swizzle: rowBytes}
	if b.matrix {
		m.Type = b.matrixType
	}
	size := int64(m.Type.Size())
	box := [5]int64{rowBytes / size, min(max(cmp.Or(b.tileBytes(r)/rowBytes, rowBytes/size), 1), mostRows), 1, 1, 1}
	if r.tensorRank == 1 && b.tileBytes(r) > 0 {
		box[0], m.Swizzle = min(integer.RoundUp(b.tileBytes(r), 16)/size, mostRows), 0
	}
	channelsAndPixels := []int64{box[0], box[1]}
	for i := 1; r.im2col && i < r.tensorRank-1; i++ {
		box[i] = 8 // half an image's side
	}
	for i, side := range box[:r.tensorRank] {
		if i > 0 {
			m.Strides = append(m.Strides, size)
		}
		m.Box, m.Dims = append(m.Box, side), append(m.Dims, 2*side)
		size *= 2 * side
	}
	if r.im2col {
		m.Box, m.Im2col = channelsAndPixels, &launch.Corners{Lower: make([]int64, r.tensorRank-2), Upper: make([]int64, r.tensorRank-2)}
	}
	contents := random(m.Type, -1, 1)
	if !r.read {
		contents = launch.Contents{Type: m.Type}
	}
	m.Buffer = b.fixedBuffer(bufferName(r, label), contents, size)
	b.note("The PTX does not give a tensor map's tile; check each box and swizzle.")
	return launch.Value{Kind: launch.TensorMapValue, TensorMap: m}
}
