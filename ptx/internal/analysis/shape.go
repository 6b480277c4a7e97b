package analysis

// Which threads share a warp depends on the block's shape, and PTX rarely states it. A shape that is only
// assumed is good enough for strides, which then say so, but never makes a branch uniform.

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

const maxThreads, usualThreads = 1024, 128

// BlockShape is the block that strides are worked out for.
type BlockShape struct {
	Size     [3]int
	Assumed  bool
	Required bool // by .reqntid
}

// ValidShape reports whether a GPU can launch such a block.
func ValidShape(size [3]int) bool {
	return slices.Min(size[:]) > 0 && slices.Max(size[:]) <= maxThreads && size[0]*size[1]*size[2] <= maxThreads
}

func shapeOf(fn *syntax.Function, options Options) BlockShape {
	if ValidShape(options.Block) && !options.BlockAssumed {
		return BlockShape{Size: options.Block}
	}
	if d := fn.Directive("reqntid"); d != nil {
		size := [3]int{1, 1, 1}
		for axis := range min(len(d.Args), 3) {
			size[axis] = int(min(d.Args[axis].Value, maxThreads+1))
		}
		if ValidShape(size) {
			return BlockShape{Size: size, Required: true}
		}
	}
	if ValidShape(options.Block) {
		return BlockShape{Size: options.Block, Assumed: true}
	}
	size := [3]int{usualThreads, 1, 1}
	if d := fn.Directive("maxntid"); d != nil && len(d.Args) > 0 && d.Args[0].Value >= WarpSize && d.Args[0].Value <= maxThreads {
		size[0] = int(d.Args[0].Value)
	}
	for i := range fn.Code {
		for k := range fn.Code[i].Operands {
			if o := &fn.Code[i].Operands[k]; o.Kind == syntax.Special && o.Name == "%tid" && o.Selector != "x" {
				size = [3]int{WarpSize, usualThreads / WarpSize, 1}
			}
		}
	}
	return BlockShape{Size: size, Assumed: true}
}

// narrowToTile takes the width of an assumed 2-D block from an index such as blockIdx.x*16 + threadIdx.x.
func (f *Function) narrowToTile() {
	f.eachTerm(func(t Term) {
		if axis, width := globalIndex(t); axis == "x" && width > 0 && width < WarpSize {
			f.Shape.Size = [3]int{width, usualThreads / width, 1}
		}
	})
}
