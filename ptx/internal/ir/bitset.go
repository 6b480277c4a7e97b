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
