package analysis

// Liveness is the textbook backward flow over bit sets, but only for the registers that cross a block's
// boundary: compilers give every temporary a new name, so those are few. A guarded write may not happen and
// so ends nothing; a forward pass keeps that from making the register live all the way back to the entry.
// The count is of virtual registers in PTX order. ptxas reorders, rematerialises and spills, so it is an estimate.

import (
	"math/bits"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/cfg"
)

// The largest function that is analysed: instructions, blocks times registers that cross blocks, and nested loops.
const (
	maxInstructions = 250_000
	maxLivenessBits = 1 << 27
	maxLoopDepth    = 200
)

type bitset []uint64

func (s bitset) has(i int32) bool { return s[i>>6]>>(i&63)&1 != 0 }
func (s bitset) add(i int32)      { s[i>>6] |= 1 << (i & 63) }
func (s bitset) remove(i int32)   { s[i>>6] &^= 1 << (i & 63) }

// union adds other to s, and reports whether s grew.
func (s bitset) union(other bitset) (grew bool) {
	for w, word := range other {
		grew = grew || word&^s[w] != 0
		s[w] |= word
	}
	return grew
}

func (s bitset) each(visit func(int32)) {
	for w, word := range s {
		for ; word != 0; word &= word - 1 {
			visit(int32(w<<6 + bits.TrailingZeros64(word)))
		}
	}
}

func bitsets(count, size int) []bitset {
	words := (size + 63) / 64
	all, sets := make(bitset, count*words), make([]bitset, count)
	for i := range sets {
		sets[i] = all[i*words : (i+1)*words]
	}
	return sets
}

type liveness struct {
	crossing []int32  // the registers that some block reads before writing
	index    []int32  // by register: its place in crossing, or none
	in       []bitset // by block
	written  []bitset // by block: what it may write
}

func (l *liveness) liveIn(block, reg int32) bool {
	return l.index[reg] != none && l.in[block].has(l.index[reg])
}

// scanBlock reports a block's reads of values from outside it, and its writes.
func (f *Function) scanBlock(block int32, writtenIn []int32, exposed func(reg int32), write func(reg int32, surely bool)) {
	b := &f.graph.Blocks[block]
	var writes []int32
	for i := b.Start; i < b.End; i++ {
		guarded := f.code[i].Guard != nil
		writes = writes[:0]
		f.eachRegister(i, func(reg int32, access isa.Access) {
			if (access&isa.Read != 0 || guarded) && writtenIn[reg] != block {
				exposed(reg)
			}
			if access&isa.Write != 0 {
				writes = append(writes, reg)
			}
		})
		for _, reg := range writes {
			writtenIn[reg] = block
			write(reg, !guarded)
		}
	}
}

func (f *Function) findLiveness() *liveness {
	if len(f.code) > maxInstructions || slices.ContainsFunc(f.graph.Loops, func(l cfg.Loop) bool { return l.Depth > maxLoopDepth }) {
		return nil
	}
	g, registers := f.graph, int(f.carry())+1
	l := &liveness{index: filled(registers, int32(none))}
	writtenIn := filled(registers, int32(none))
	for _, block := range g.Order {
		f.scanBlock(block, writtenIn, func(reg int32) {
			if l.index[reg] == none {
				l.index[reg] = int32(len(l.crossing))
				l.crossing = append(l.crossing, reg)
			}
		}, func(int32, bool) {})
	}
	if len(g.Blocks)*len(l.crossing) > maxLivenessBits {
		return nil
	}
	l.in, l.written = bitsets(len(g.Blocks), len(l.crossing)), bitsets(len(g.Blocks), len(l.crossing))
	writtenIn = filled(registers, int32(none))
	for _, block := range g.Order {
		f.scanBlock(block, writtenIn, func(reg int32) { l.in[block].add(l.index[reg]) }, func(reg int32, _ bool) {
			if l.index[reg] != none {
				l.written[block].add(l.index[reg])
			}
		})
	}
	out := bitsets(1, len(l.crossing))[0]
	for changed := true; changed; {
		changed = false
		for _, block := range slices.Backward(g.Order) {
			f.liveOut(l, block, out)
			for w := range out {
				out[w] &^= l.written[block][w]
			}
			changed = l.in[block].union(out) || changed
		}
	}
	return l
}

func (f *Function) liveOut(l *liveness, block int32, out bitset) {
	clear(out)
	for _, e := range f.graph.Blocks[block].Succs {
		out.union(l.in[e.To])
	}
}

// setOnEntry returns, by block, the crossing registers that some path has written before it.
func (f *Function) setOnEntry() []bitset {
	l := f.live
	set := bitsets(len(f.graph.Blocks), len(l.crossing))
	for at, reg := range l.crossing {
		if reg != f.carry() && slices.Contains(f.fn.Params, f.fn.Registers[reg].Decl) {
			set[0].add(int32(at))
		}
	}
	for changed := true; changed; {
		changed = false
		for _, block := range f.graph.Order {
			for _, e := range f.graph.Blocks[block].Succs {
				grew := set[e.To].union(set[block])
				changed = (set[e.To].union(l.written[block]) || grew) && e.Back || changed
			}
		}
	}
	return set
}

// Pressure is the number of 32-bit registers that hold a value still needed, predicates apart.
type Pressure struct {
	Peak     int `json:"peak"`
	PeakLine int `json:"peakLine"`
}

// pressure returns the count after each instruction.
func (f *Function) pressure() []int {
	l, counts := f.live, make([]int, len(f.code))
	weights := make([]int, f.carry()+1)
	for reg, r := range f.fn.Registers {
		if r.Decl != nil && r.Decl.Type != syntax.Pred {
			weights[reg] = (r.Decl.Type.Bits()*max(r.Decl.Vector, 1) + 31) / 32
		}
	}
	set, out := f.setOnEntry(), bitsets(1, len(l.crossing))[0]
	liveIn := filled(len(weights), int32(none))
	for _, block := range f.graph.Order {
		count := 0
		setLive := func(reg int32, live bool) {
			if was := liveIn[reg] == block; live && !was {
				liveIn[reg], count = block, count+weights[reg]
			} else if was && !live {
				liveIn[reg], count = none, count-weights[reg]
			}
		}
		f.liveOut(l, block, out)
		out.each(func(at int32) { setLive(l.crossing[at], set[block].has(at) || l.written[block].has(at)) })
		b := &f.graph.Blocks[block]
		for i := b.End - 1; i >= b.Start; i-- {
			counts[i] = count
			for _, v := range f.results(i) {
				before := &f.values[f.values[v].shadows]
				unset := before.kind == entryValue || before.block != block && l.index[before.reg] != none && !set[block].has(l.index[before.reg])
				if f.code[i].Guard == nil || unset {
					setLive(before.reg, false)
				}
			}
			for _, arg := range f.values[f.head[i]].args {
				setLive(f.values[arg].reg, true)
			}
		}
	}
	return counts
}
