package vector

import "slices"

// A kernel's result is still in the vector registers when the next one begins. If that reads it, its chained form
// takes it from there, and need not wait for the row to be stored and loaded again.

// commutative are the kernels whose a and b can change places.
var commutative = []kernel{
	add32, add64, mulLow32, mulLow64, madLow32, mulWideU32, mulWideS32, and32, and64, or32, or64, xor32, xor64,
	minS32, maxS32, minU32, maxU32, addF32, addF64, mulF32, mulF64, fmaF32, fmaF64, equal32, equal64,
}

// chain gives the steps of the main way their chained forms, and returns where to enter each instruction.
func (l *layout) chain() (entries []int) {
	entries = slices.Clone(l.starts)
	end, jumpedTo := l.starts[len(l.starts)-1], make([]bool, len(l.starts))
	for _, s := range l.ops[:end] {
		if s.kernel == branch {
			jumpedTo[s.b], jumpedTo[max(s.d, 0)] = true, true
		}
	}
	for i := end - 1; i > 0; i-- {
		s, before := l.ops[i], l.ops[i-1]
		if s.b == before.d && slices.Contains(commutative, s.kernel) {
			s.a, s.b = s.b, s.a
		}
		first, skipped := i == l.starts[s.pc], i > 4 && l.ops[i-5].kernel == loadQuad
		if s.a != before.d || !traits[before.kernel].leavesResult || traits[s.kernel].chained == leave || skipped || first && jumpedTo[s.pc] {
			continue
		}
		if first {
			entries[s.pc] = len(l.ops)
			l.ops = append(l.ops, s)
			l.add(skip, int(s.pc), Op{k: uint32(distance(len(l.ops), i+1))})
		}
		s.kernel = traits[s.kernel].chained
		l.ops[i] = s
	}
	return entries
}
