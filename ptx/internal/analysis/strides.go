package analysis

// An access is judged by laying the lanes' known offsets onto sectors or banks, exactly as the hardware's
// counters do, for the worst warp of the block. The unknown start is taken to be aligned, and every lane to be
// active, so the figures describe the access pattern rather than one launch.

import (
	"fmt"
	"math"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

const (
	sectorBytes = 32
	banks       = 32
	bankBytes   = 4
)

// The kinds of access.
const (
	Coalesced    = "coalesced"
	Strided      = "strided"
	Broadcast    = "broadcast"
	ConflictFree = "conflict-free"
	BankConflict = "bank conflict"
	Unknown      = "unknown"
)

// Access says how a load, store, atomic or copy spreads over the lanes of a warp.
type Access struct {
	Line  int    `json:"line"`
	Space string `json:"space"`
	Bytes int    `json:"bytes"` // per lane
	Kind  string `json:"kind"`
	// Stride is the bytes from each lane to the next, if that is one constant.
	Stride *int64 `json:"stride,omitempty"`
	// Ways is how many times more sectors or shared-memory passes it takes than the same data would need at best.
	Ways    int    `json:"ways,omitempty"`
	Label   string `json:"label"`
	Verdict string `json:"verdict"`
}

type access struct {
	Access
	instr int32
	site
	address pattern
}

// site is an operand through which each lane names some bytes.
type site struct {
	operand      *syntax.Operand
	space        syntax.Space
	bytes, lanes int
}

func sitesOf(in *syntax.Instruction) []site {
	address := addressOperand(in)
	switch {
	case address == nil || in.Space() == syntax.Param:
	case slices.Contains([]string{"ld", "ldu", "st", "atom", "red"}, in.Op) && !in.Has("bulk"):
		return []site{{address, in.Space(), max(in.Type().Bytes(), 1) * in.VectorLength(), warpSize}}
	case (in.Op == "ldmatrix" || in.Op == "stmatrix") && in.Has("m8n8"):
		// Each tile has eight rows of 16 bytes, and takes their addresses from eight lanes.
		return []site{{address, syntax.Shared, 16, 8 * map[string]int{"x1": 1, "x2": 2, "x4": 4}[in.OneOf("x1", "x2", "x4")]}}
	case in.Op == "cp" && in.OneOf("ca", "cg") != "" && len(in.Operands) > 2 && in.Operands[2].Kind == syntax.Int:
		bytes := int(min(max(in.Operands[2].Value, 1), 16))
		return []site{{&in.Operands[1], syntax.Global, bytes, warpSize}, {address, syntax.Shared, bytes, warpSize}}
	}
	return nil
}

func (f *Function) findAccesses() []access {
	var accesses []access
	l, judged := f.likely(), map[accessKey]Access{}
	for i := range int32(len(f.code)) {
		if f.head[i] == none {
			continue
		}
		for _, s := range sitesOf(&f.code[i]) {
			root := f.root(f.head[i], s.operand)
			if _, virtual := f.module.optix()[root.variable]; virtual {
				continue // OptiX replaces these with its own storage
			}
			a := access{instr: i, site: s, address: l.operand(f.head[i], s.operand)}
			if a.space == syntax.Generic {
				a.space = root.space
			}
			key := accessKey{a.space, a.bytes, a.lanes, a.address.state, a.address.offsets, a.address.rows, a.address.pitch}
			if _, done := judged[key]; !done {
				judged[key] = f.judge(key, l.threads)
			}
			a.Access = judged[key]
			if a.Line = f.line(i); a.Kind == Broadcast && f.info(i).Flags.Has(isa.Atomic) {
				a.Label, a.Verdict = "one address", "every active lane updates the same address, so the updates cannot overlap"
			}
			accesses = append(accesses, a)
		}
	}
	return accesses
}

// accessKey is all that a verdict depends on. Unrolled code repeats a few of them many times.
type accessKey struct {
	space         syntax.Space
	bytes, lanes  int
	state         patternState
	offsets, rows *vector
	pitch         int32
}

func (f *Function) judge(key accessKey, threads int) Access {
	a := Access{Space: key.space.String(), Bytes: key.bytes, Stride: key.stride(threads)}
	set := func(kind, label, format string, args ...any) Access {
		a.Kind, a.Label, a.Verdict = kind, label, fmt.Sprintf(format, args...)
		return a
	}
	apart := "in a fixed pattern"
	if a.Stride != nil {
		apart = fmt.Sprintf("%d bytes apart", max(*a.Stride, -*a.Stride))
	}
	switch same := a.Stride != nil && *a.Stride == 0; {
	case key.state != regular:
		return set(Unknown, "stride unknown", "the address depends on data, a clamp or the path that each lane took, so only a run can tell")
	case same && key.space == syntax.Local:
		return set(Coalesced, "coalesced", "every lane uses the same slot of its own local memory, and the hardware interleaves those")
	case same:
		return set(Broadcast, "broadcast", "every lane uses the same address")
	case key.space == syntax.Local:
		return set(Strided, "scattered", "lanes use different slots of their local memory, which the hardware cannot merge")
	case key.space == syntax.Const:
		return set(Strided, "serialised", "constant memory serves one address at a time, and lanes are %s", apart)
	case key.space == syntax.Shared && key.rows != nil:
		return set(Unknown, "banks unknown", "the banks depend on the value of %s", f.expressions().reference(key.pitch))
	case key.space == syntax.Shared:
		if a.Ways = key.worst(threads, key.conflictWays); a.Ways > 1 {
			return set(BankConflict, fmt.Sprintf("%d-way bank conflict", a.Ways), "lanes are %s, so up to %d of them queue at one bank", apart, a.Ways)
		}
		return set(ConflictFree, "no bank conflict", "lanes are %s, and no bank is asked for two different words at once", apart)
	}
	sectors := key.worst(threads, func(lanes []place) int { return distinct(lanes, sectorBytes, key.bytes) })
	needed := key.worst(threads, key.sectorsNeeded)
	switch a.Ways = sectors / needed; {
	case a.Ways > 1 && key.rows != nil:
		pitch := f.expressions().reference(key.pitch)
		return set(Strided, "stride grows with "+pitch, "the distance between lanes grows with %s: unless that is small, a warp touches %d sectors of 32 bytes where %d would do", pitch, sectors, needed)
	case a.Ways > 1 && a.Stride == nil:
		return set(Strided, "scattered", "a warp touches %d sectors of 32 bytes where %d would do", sectors, needed)
	case a.Ways > 1:
		return set(Strided, fmt.Sprintf("stride %d B", *a.Stride), "lanes are %s, so a warp touches %d sectors of 32 bytes where %d would do", apart, sectors, needed)
	}
	return set(Coalesced, "coalesced", "lanes are %s and fill the %d sectors of 32 bytes that a warp touches", apart, sectors)
}

func (key accessKey) stride(threads int) *int64 {
	if key.state != regular || key.rows != nil {
		return nil
	}
	stride := key.offsets.get(min(1, threads-1)) - key.offsets.get(0)
	for t := 1; t < threads; t++ {
		if t%warpSize != 0 && key.offsets.get(t)-key.offsets.get(t-1) != stride {
			return nil
		}
	}
	return &stride
}

// place is one lane's address: a row, and bytes from the lowest address of that row.
type place struct{ row, offset int64 }

// worst returns the largest measure of any warp.
func (key accessKey) worst(threads int, measure func([]place) int) int {
	result := 1
	for first := 0; first < threads; first += warpSize {
		lanes, lowest := make([]place, min(key.lanes, threads-first)), map[int64]int64{}
		for lane := range lanes {
			p := place{key.rows.get(first + lane), key.offsets.get(first + lane)}
			if low, seen := lowest[p.row]; !seen || p.offset < low {
				lowest[p.row] = p.offset
			}
			lanes[lane] = p
		}
		for lane := range lanes {
			lanes[lane].offset -= lowest[lanes[lane].row]
		}
		result = max(result, measure(lanes))
	}
	return result
}

// distinct counts the units of memory that lanes touch with accesses of some bytes.
func distinct(lanes []place, unit int64, bytes int) int {
	var units []place
	for _, p := range lanes {
		for u := p.offset / unit; u <= (p.offset+int64(bytes)-1)/unit; u++ {
			if !slices.Contains(units, place{p.row, u}) {
				units = append(units, place{p.row, u})
			}
		}
	}
	return len(units)
}

// sectorsNeeded returns the fewest sectors that could hold the lanes' data. A narrow block puts a few rows
// into each warp, and is not blamed for each starting a sector of its own.
func (key accessKey) sectorsNeeded(lanes []place) int {
	const fewRows = 4
	needed := (distinct(lanes, 1, 1)*key.bytes + sectorBytes - 1) / sectorBytes
	if rows := distinct(lanes, math.MaxInt64, 1); rows <= fewRows {
		return max(needed, rows)
	}
	return needed
}

// conflictWays returns the most words that one bank must serve at once. Wide accesses are served to a half or a
// quarter of the warp at a time.
func (key accessKey) conflictWays(lanes []place) int {
	ways, words := 1, max(key.bytes/bankBytes, 1)
	for group := range slices.Chunk(lanes, max(warpSize/words, 1)) {
		var asked [banks][]int64
		for _, p := range group {
			word := p.offset / bankBytes
			if bank := &asked[word&(banks-1)]; !slices.Contains(*bank, word) {
				*bank = append(*bank, word)
				ways = max(ways, len(*bank))
			}
		}
	}
	return ways
}
