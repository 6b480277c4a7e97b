package ir

import "math/bits"

type bitset []uint64

func (s bitset) has(i int32) bool { return s[i>>6]>>(i&63)&1 != 0 }
func (s bitset) add(i int32)      { s[i>>6] |= 1 << (i & 63) }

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

// Settle visits the values below count in order, and then each one that visit marks, until none is marked.
// It is the work list of a fixed point over an SSA form.
func Settle(count int, visit func(v int32, mark func(int32))) {
	marked := bitsets(1, count)[0]
	mark := marked.add
	for v := range int32(count) {
		mark(v)
	}
	for again := true; again; {
		again = false
		for w := range marked {
			for marked[w] != 0 {
				v := int32(w<<6 + bits.TrailingZeros64(marked[w]))
				marked[w] &= marked[w] - 1
				visit(v, mark)
				again = true
			}
		}
	}
}
