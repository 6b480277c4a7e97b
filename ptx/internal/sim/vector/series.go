package vector

import "unsafe"

// Series is a register as three numbers, from which all its lanes follow. Each half of the warp is evenly spaced, which
// also suits blocks that are 16 threads wide. The numbers have the register's width.
//
// A whole warp computes with series in one step, and writes a row only when that is read. Where it cannot, as when
// lanes are idle or an index wraps, it uses the rows and voids the series. The zero Series is a register of zeros.
type Series struct {
	first, step, half uint64
	void              uint32 // 1 if only the row has the values
	inRow             uint32 // 1 if the row has them
}

const seriesBytes = int(unsafe.Sizeof(Series{}))

// InRow reports whether the register's row has its values.
func (s *Series) InRow() bool { return s.inRow != 0 }

// Lane returns a lane's value, which is still to be cut to the register's width.
func (s *Series) Lane(lane int) uint64 {
	return s.first + s.step*uint64(lane%16) + s.half*uint64(lane/16)
}

// Spread writes the values to the register's row, which does not have them yet.
func (s *Series) Spread(set func(lane int, value uint64)) {
	for lane := range 32 {
		set(lane, s.Lane(lane))
	}
	s.inRow = 1
}

// Void must come between Spread and any other change to the row.
func (s *Series) Void() { s.void = 1 }

// seriesOf returns the series of a row, which is void if there is none.
func seriesOf[T uint32 | uint64](row *[32]T) Series {
	s := Series{first: uint64(row[0]), step: uint64(row[1] - row[0]), half: uint64(row[16] - row[0]), inRow: 1}
	for lane, value := range row {
		if T(s.Lane(lane)) != value {
			s.Void()
		}
	}
	return s
}

func (l *lanes) series(wide bool) Series {
	if wide {
		return seriesOf((*[32]uint64)(unsafe.Pointer(l)))
	}
	return seriesOf((*[32]uint32)(l[:]))
}

// Threads is a warp's %tid.
type Threads struct {
	Rows   [4][32]uint32 // by axis
	series [4]Series
}

// Summarise must follow the filling of Rows.
func (t *Threads) Summarise() {
	for axis := range t.Rows {
		t.series[axis] = seriesOf(&t.Rows[axis])
	}
}

// threadSeriesAt returns where in a Threads the series of a row lies.
func threadSeriesAt(rowOffset uint32) Row {
	var t Threads
	return Row(unsafe.Offsetof(t.series) + uintptr(rowOffset)/unsafe.Sizeof(t.Rows[0])*unsafe.Sizeof(t.series[0]))
}
