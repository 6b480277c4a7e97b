package debug

import (
	"encoding/binary"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/numeric/matrix"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// Tensor memory is in none of PTX's state spaces. It is shown as one matrix: a row for each lane, and
// the columns up to the last that is allocated.
const (
	tensorSpace = "tensor"
	tensorName  = "tensor memory"
	cellBytes   = 4
	columnBytes = cellBytes * matrix.TensorLanes
)

func tensorRegion(b *sim.Block) region {
	r := region{Allocation: &sim.Allocation{Name: tensorName}}
	for column, cells := range b.TensorMemory().Columns {
		if cells != nil {
			r.Size = uint64(column+1) * columnBytes
		}
	}
	return r
}

func tensorContents(b *sim.Block, columns int) []byte {
	data := make([]byte, columns*columnBytes)
	for column, cells := range b.TensorMemory().Columns[:columns] {
		for lane := 0; cells != nil && lane < len(cells); lane++ {
			binary.LittleEndian.PutUint32(data[(lane*columns+column)*cellBytes:], cells[lane])
		}
	}
	return data
}

func (r region) space() string {
	if r.Space == syntax.Generic {
		return tensorSpace
	}
	return r.Space.String()
}
