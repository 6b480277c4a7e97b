package guess

import (
	"cmp"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/launch"
)

// role is a set of the things that a kernel does with an input.
type role uint16

const (
	pointer    role = 1 << iota // the base of an address
	number                      // an operand of arithmetic that no pointer takes part in
	limit                       // compared for order with an index
	stride                      // multiplied by an index, or a divisor
	index                       // part of an address, but not its base
	shift                       // the amount of a shift
	tested                      // compared for equality with a constant or with other data
	ordered                     // compared for order, or given to min or max
	texture                     // a texture object
	tensorMap                   // the address of a tensor map
	sceneGraph                  // the handle that OptiX traces against
	steps                       // added to a loop's counter
	start                       // added to an index that is compared with a limit
	members                     // the mask of a warp collective
	divides                     // splits a thread's index into a row and a column
)

// cell is a few bytes that the launch supplies: a parameter, a field, or an element of a buffer.
type cell struct {
	region       *region
	offset, size int64
	roles        role
	typ          launch.Type
	typed        bool    // an instruction showed typ
	axes         axes    // of the indices that it limits
	span         int64   // the elements for each block of the index that it limits, if that is fixed
	tile         int64   // the greatest constant that it is divided by
	pitch        int64   // the size of the accesses in whose address it counts bytes
	testedWith   int64   // the greatest small constant that it is tested against
	target       *region // what it points to
	guess        *region // what it points to if a plan takes it for a pointer
	sampling     sampling
	given        *int64 // the user's value for it
}

func (c *cell) is(roles role) bool { return c.roles&roles != 0 }

// sampling is how a texture is read.
type sampling struct {
	dims     int
	typ      launch.Type
	fetched  bool // with integer coordinates
	layered  bool
	surface  bool
	written  bool
	channels int
}

// region is memory whose contents the walk follows.
type region struct {
	variable *syntax.Variable // nil for what a pointer points to
	supplied bool             // the launch gives its contents
	depth    int              // pointers followed to reach it
	cells    map[extent]*cell
	stored   map[int64]storedValue

	read, written, atomic bool
	indexed               bool  // accessed at offsets that vary
	step                  int64 // the least distance between those offsets
	byHit                 bool  // indexed by the result of a trace call
	storedType            launch.Type
	storedTyped           bool
	accessSize            int64
	tensorRank            int
	im2col                bool
	declared              declared // the type of its elements, if the kernel's name gives it
}

type extent struct{ offset, size int64 }

type storedValue struct {
	value
	size int64
}

// maxCells keeps unrolled code from making a cell of every element of a buffer.
const maxCells = 1024

func (r *region) cell(offset, size int64) *cell {
	c := r.cells[extent{offset, size}]
	if c == nil {
		c = &cell{region: r, offset: offset, size: size}
		if r.cells == nil {
			r.cells = map[extent]*cell{}
		}
		if len(r.cells) < maxCells {
			r.cells[extent{offset, size}] = c
		}
	}
	return c
}

func (r *region) sortedCells() []*cell {
	var cells []*cell
	for _, c := range r.cells {
		cells = append(cells, c)
	}
	slices.SortFunc(cells, func(a, b *cell) int { return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.size, b.size)) })
	return cells
}

// fields returns aligned cells that do not overlap. Where a wide load only copied smaller fields,
// those win; a pointer wins over its halves.
func (r *region) fields() (fields []*cell) {
	cells := slices.DeleteFunc(r.sortedCells(), func(c *cell) bool { return c.offset < 0 || c.offset%c.size != 0 })
	for _, c := range cells {
		last := len(fields) - 1
		switch {
		case last < 0 || c.offset >= fields[last].offset+fields[last].size:
			fields = append(fields, c)
		case c.offset == fields[last].offset && (c.is(pointer|texture|sceneGraph) || c.typed && !fields[last].typed):
			fields[last] = c
		case fields[last].roles == 0 && !fields[last].typed:
			fields[last] = c
		}
	}
	return fields
}

func (r *region) anyCell(roles role) bool {
	for _, c := range r.cells {
		if c.is(roles) {
			return true
		}
	}
	return false
}

// maxDepth bounds chains of pointers, which a linked list would make endless.
const maxDepth = 3

// pointee marks the cell as a pointer and returns what it points to.
func (c *cell) pointee() *region {
	if c.target == nil {
		c.roles |= pointer
		c.target = &region{supplied: c.region.depth < maxDepth, depth: c.region.depth + 1}
	}
	return c.target
}

// axes is a set of the indices that a value depends on: %tid.x, y and z, then %ctaid.x, y and z.
type axes uint8

const (
	threadAxes axes = 7
	blockAxes       = threadAxes << 3
)

func (a axes) uses(axis int) bool { return a&(9<<axis) != 0 }

// first returns the first of x, y and z that is used, or z.
func (a axes) first() (axis int) {
	for axis < 2 && !a.uses(axis) {
		axis++
	}
	return axis
}

// facts is what a walk learnt about a kernel.
type facts struct {
	module  *ir.Module
	kernel  *syntax.Function
	address launch.Type
	regions map[*syntax.Variable]*region // of the kernel's parameters and the module's variables

	visited int // instructions of called functions

	unknowns     unknowns
	sites        []site
	pointerCalls map[*syntax.Instruction]bool
	comparisons  []guarded
	requirements []requirement
	given        Given
	givenArgs    map[int]launch.Value

	axes           axes  // that the kernel reads
	barrierThreads int64 // the most that a barrier counts
	ranksThreads   bool
	flat           axes // those of the block, and of the grid, if it is taken to be one row
	readsNTID      bool
	shuffles       bool
	readsLane      bool
	dynamicShared  bool
	namesShared    bool // it uses a .shared variable
	bareShared     bool // it uses a shared address that comes from no variable
	batches        []tileBatch
	cooperative    bool
	clustered      bool
	warpGroups     bool
	matrixType     launch.Type // of the inputs of its matrix instructions
	matrix         bool
	floats         bool

	optix     bool
	traces    bool
	traced    *syntax.Function // the miss or closest-hit program that the user asked for
	launchDim int
	rtBuffers []*rtBuffer
	program   *syntax.Function // being walked
	records   []sbtRecord
}
