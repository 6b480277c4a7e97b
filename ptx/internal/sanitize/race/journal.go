package race

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// entry is one access by a warp, with what the shadow would have known at the time.
type entry struct {
	warp, time, site              uint32
	blockFloor, warpFloor, sealed uint32
	lanes, size                   uint32
	first                         uint32 // the offset of the first lane
	step                          int32
	even, solid, stores           bool
}

// sheet is some entries in order, with the offsets of those that are not evenly spaced and the bytes of the stores.
type sheet struct {
	entries []entry
	offsets []uint32
	stored  []byte
}

// position is a place in a sheet.
type position struct{ entries, offsets, stored int }

func (s *sheet) end() position { return position{len(s.entries), len(s.offsets), len(s.stored)} }

func (s *sheet) cut(at position) {
	s.entries, s.offsets, s.stored = s.entries[:at.entries], s.offsets[:at.offsets], s.stored[:at.stored]
}

func (p position) bytes() int64 {
	return int64(p.entries*int(unsafe.Sizeof(entry{})) + 4*p.offsets + p.stored)
}

// journal is a list of accesses. It grows by sheets, since one slice would leave copies of itself behind.
type journal struct {
	closed  []closedSheet
	open    sheet
	settled position // what has been sifted of the open sheet
	bytes   int64
	scratch []byte
}

func (j *journal) clear() {
	j.open.cut(position{})
	j.closed, j.settled, j.bytes = nil, position{}, 0
}

// add lists an access, and returns the bytes that this takes.
func (j *journal) add(e entry, a *sim.Access, stores bool) int64 {
	s := &j.open
	e.lanes, e.size, e.first, e.step = a.Mask, uint32(a.Size), uint32(a.First()), int32(a.Step)
	e.even, e.solid, e.stores = a.Even, a.Solid > 0, stores
	s.entries = append(s.entries, e)
	added, count := position{entries: 1}, bits.OnesCount32(a.Mask)
	if !a.Even {
		n := len(s.offsets)
		s.offsets, added.offsets = slices.Grow(s.offsets, sim.WarpSize)[:n+count], count
		copyOffsets((*[sim.WarpSize]uint32)(s.offsets[n:n+sim.WarpSize]), &a.Offsets, a.Mask)
	}
	if stores {
		s.stored, added.stored = appendStored(s.stored, a), count*a.Size
	}
	j.bytes += added.bytes()
	return added.bytes()
}

// copyOffsets puts those of some lanes side by side.
func copyOffsets(to *[sim.WarpSize]uint32, from *sim.Row, lanes uint32) {
	if lanes == sim.AllLanes {
		for i := 0; i < sim.WarpSize-3; i += 4 {
			to[i], to[i+1], to[i+2], to[i+3] = uint32(from[i]), uint32(from[i+1]), uint32(from[i+2]), uint32(from[i+3])
		}
		return
	}
	for i := 0; lanes != 0; i, lanes = i+1, lanes&(lanes-1) {
		to[i%sim.WarpSize] = uint32(from[sim.FirstLane(lanes)])
	}
}

// appendStored appends what each lane has stored. No two have the same address.
func appendStored(stored []byte, a *sim.Access) []byte {
	if a.Solid > 0 {
		return append(stored, a.SolidBytes()...)
	}
	for rest := a.Mask; rest != 0; rest &= rest - 1 {
		if data := a.Bytes(sim.FirstLane(rest)); len(data) == wordBytes {
			stored = binary.LittleEndian.AppendUint32(stored, binary.LittleEndian.Uint32(data))
		} else {
			stored = append(stored, data...)
		}
	}
	return stored
}

// closedSheet is a sheet with each entry given by its changes from the one before.
type closedSheet struct {
	sheet
	changes []byte
}

type entryFields [11]uint32

func (e *entry) fields() entryFields {
	flags := integer.Bit[uint32](e.even) | integer.Bit[uint32](e.solid)<<1 | integer.Bit[uint32](e.stores)<<2
	return entryFields{e.warp, e.time, e.site, e.first, flags, e.lanes, e.size, uint32(e.step), e.blockFloor, e.warpFloor, e.sealed}
}

func (f *entryFields) entry() entry {
	return entry{
		warp: f[0], time: f[1], site: f[2], first: f[3], even: f[4]&1 != 0, solid: f[4]&2 != 0, stores: f[4]&4 != 0,
		lanes: f[5], size: f[6], step: int32(f[7]), blockFloor: f[8], warpFloor: f[9], sealed: f[10],
	}
}

// closeFullSheet returns the bytes that it frees.
func (j *journal) closeFullSheet() (freed int64) {
	const full = 64 << 10
	s := &j.open
	if s.end().bytes() < full {
		return 0
	}
	var before entryFields
	j.scratch = j.scratch[:0]
	for i := range s.entries {
		fields := s.entries[i].fields()
		j.scratch, before = appendChanges(j.scratch, before[:], fields[:]), fields
	}
	j.closed = append(j.closed, closedSheet{sheet{offsets: slices.Clone(s.offsets), stored: slices.Clone(s.stored)}, slices.Clone(j.scratch)})
	freed = position{entries: len(s.entries)}.bytes() - int64(len(j.scratch))
	j.settled, j.bytes = position{}, j.bytes-freed
	s.cut(position{})
	return freed
}

// opened returns the sheet, with its entries in the room of some others.
func (c *closedSheet) opened(room []entry) *sheet {
	s := sheet{room[:0], c.offsets, c.stored}
	var fields entryFields
	for in := c.changes; len(in) > 0; {
		in = applyChanges(in, fields[:])
		s.entries = append(s.entries, fields.entry())
	}
	return &s
}

// read sets an access to the entry at a position, and moves on. Of a solid one it sets only the first offset, unless told to set all.
func (s *sheet) read(at *position, a *sim.Access, all bool) *entry {
	e := &s.entries[at.entries]
	at.entries++
	a.Mask, a.Size, a.Spacing = e.lanes, int(e.size), sim.Spacing{Even: e.even, Step: int64(e.step)}
	first, rest := sim.FirstLane(e.lanes), e.lanes
	if e.solid {
		a.Solid = a.Size + int(e.step)*(bits.OnesCount32(e.lanes)-1)
		if !all {
			rest &= -rest
		}
	}
	for ; rest != 0; rest &= rest - 1 {
		if lane := sim.FirstLane(rest); e.even {
			a.Offsets[lane] = uint64(e.first + uint32(int32(lane-first)*e.step))
		} else {
			a.Offsets[lane] = uint64(s.offsets[at.offsets])
			at.offsets++
		}
	}
	return e
}

// listing is an entry with the bytes that it stored, if it is a store.
type listing struct {
	*entry
	stored []byte
}

// all goes through the list, and sets an access to each entry in turn.
func (j *journal) all(a *sim.Access) iter.Seq[listing] {
	return func(yield func(listing) bool) {
		var room []entry
		for i := range len(j.closed) + 1 {
			s := &j.open
			if i < len(j.closed) {
				s = j.closed[i].opened(room)
				room = s.entries
			}
			for at := (position{}); at.entries < len(s.entries); {
				l := listing{entry: s.read(&at, a, true)}
				if l.stores {
					l.stored = s.stored[at.stored:][:a.Size*bits.OnesCount32(a.Mask)]
					at.stored += len(l.stored)
				}
				if !yield(l) {
					return
				}
			}
		}
	}
}

// sift sets an access to each entry since the settled ones, none of which is a store, and drops it unless
// keep says otherwise. It returns the bytes that this frees.
func (j *journal) sift(a *sim.Access, keep func() bool) (freed int64) {
	s, end := &j.open, j.settled
	for at := j.settled; at.entries < len(s.entries); {
		from := at.offsets
		if e := s.read(&at, a, false); keep() {
			s.entries[end.entries] = *e
			end.entries++
			end.offsets += copy(s.offsets[end.offsets:], s.offsets[from:at.offsets])
		}
	}
	freed = s.end().bytes() - end.bytes()
	s.cut(end)
	j.bytes -= freed
	return freed
}
