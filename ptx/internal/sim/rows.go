package sim

// A predicate register is a mask of lanes, kept in the first element of its row.

func setPredicate(row *Row, value, mask uint32) {
	row[0] = uint64(uint32(row[0])&^mask | value&mask)
}

func bit(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// laneBits turns a row of 0 and 1 into a mask.
func laneBits(row *Row) (mask uint32) {
	for lane, value := range row {
		mask |= uint32(value&1) << lane
	}
	return mask
}

func lanesEqual(row *Row, value uint64) uint32 {
	if row[0] == value && uniform(row) {
		return AllLanes
	}
	var mask uint32
	for lane := range row {
		mask |= bit(row[lane] == value) << lane
	}
	return mask
}

func fill(row *Row, value uint64, mask uint32) {
	if mask == AllLanes {
		fillAll(row, value)
		return
	}
	for ; mask != 0; mask &= mask - 1 {
		row[FirstLane(mask)] = value
	}
}

func copyLanes(to, from *Row, mask uint32) {
	if mask == AllLanes {
		copyAll(to, from)
		return
	}
	for ; mask != 0; mask &= mask - 1 {
		lane := FirstLane(mask)
		to[lane] = from[lane]
	}
}

// widthMask returns the bits that a value of this many bits can have.
func widthMask(width int) uint64 { return ^uint64(0) >> (64 - min(width, 64)) }
