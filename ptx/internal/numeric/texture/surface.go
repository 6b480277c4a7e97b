package texture

// Locate returns where in its buffer a surface has an access of some bytes, whose place is a byte of
// a row, a row, and a depth or layer. With clamp, a place outside is moved to the nearest within.
func (t *Texture) Locate(at [3]int64, size int64, clamp bool) (offset int64, inside bool) {
	rowBytes := t.Size(0) * int64(t.Channels*t.Element.Bytes())
	for axis, last := range [3]int64{rowBytes/size*size - size, t.Size(1) - 1, max(t.Size(2), t.Layers) - 1} {
		nearest := min(max(at[axis], 0), last)
		if last < 0 || nearest != at[axis] && !clamp {
			return 0, false
		}
		at[axis] = nearest
	}
	return (at[2]*t.Size(1)+at[1])*rowBytes + at[0], true
}
