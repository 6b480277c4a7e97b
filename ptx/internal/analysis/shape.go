package analysis

// Which threads share a warp depends on the block's shape, and PTX rarely states it. A shape that is only
// assumed is good enough for strides, which then say so, but never makes a branch uniform.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

const maxThreads, usualThreads = 1024, 128

// blockShape is the block that strides are worked out for.
type blockShape struct {
	size    [3]int
	assumed bool
	source  string
}

func (s blockShape) String() string {
	text := fmt.Sprintf("%d×%d×%d", s.size[0], s.size[1], s.size[2])
	return strings.TrimSuffix(strings.TrimSuffix(text, "×1"), "×1")
}

// ValidShape reports whether a GPU can launch such a block.
func ValidShape(size [3]int) bool {
	return slices.Min(size[:]) > 0 && slices.Max(size[:]) <= maxThreads && size[0]*size[1]*size[2] <= maxThreads
}

func shapeOf(fn *syntax.Function, options Options) blockShape {
	if ValidShape(options.Block) && !options.BlockAssumed {
		return blockShape{size: options.Block, source: "from the launch"}
	}
	if d := fn.Directive("reqntid"); d != nil {
		size := [3]int{1, 1, 1}
		for axis := range min(len(d.Args), 3) {
			size[axis] = int(min(d.Args[axis].Value, maxThreads+1))
		}
		if ValidShape(size) {
			return blockShape{size: size, source: "from .reqntid"}
		}
	}
	if ValidShape(options.Block) {
		return blockShape{size: options.Block, assumed: true, source: "assumed"}
	}
	size := [3]int{usualThreads, 1, 1}
	if d := fn.Directive("maxntid"); d != nil && len(d.Args) > 0 && d.Args[0].Value >= warpSize && d.Args[0].Value <= maxThreads {
		size[0] = int(d.Args[0].Value)
	}
	for i := range fn.Code {
		for k := range fn.Code[i].Operands {
			if o := &fn.Code[i].Operands[k]; o.Kind == syntax.Special && o.Name == "%tid" && o.Selector != "x" {
				size = [3]int{warpSize, usualThreads / warpSize, 1}
			}
		}
	}
	return blockShape{size: size, assumed: true, source: "assumed"}
}

// narrowToTile takes the width of an assumed 2-D block from an index such as blockIdx.x*16 + threadIdx.x.
func (f *Function) narrowToTile() {
	f.eachTerm(func(t term) {
		if axis, width := globalIndex(t); axis == "x" && width > 0 && width < warpSize {
			f.shape.size = [3]int{width, usualThreads / width, 1}
		}
	})
}
