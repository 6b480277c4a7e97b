package race

import (
	"encoding/binary"
	"math/bits"
)

// appendChanges says which fields are not as expected, and by how much.
func appendChanges(out []byte, expected, actual []uint32) []byte {
	var differing uint64
	for i := range actual {
		if actual[i] != expected[i] {
			differing |= 1 << i
		}
	}
	for out = binary.AppendUvarint(out, differing); differing != 0; differing &= differing - 1 {
		i := bits.TrailingZeros64(differing)
		out = binary.AppendVarint(out, int64(int32(actual[i]-expected[i])))
	}
	return out
}

// applyChanges turns the expected fields into the actual ones, and returns what follows their changes.
func applyChanges(in []byte, fields []uint32) []byte {
	differing, n := binary.Uvarint(in)
	for in = in[n:]; differing != 0; differing &= differing - 1 {
		difference, n := binary.Varint(in)
		fields[bits.TrailingZeros64(differing)] += uint32(difference)
		in = in[n:]
	}
	return in
}
