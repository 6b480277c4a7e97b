package race

import (
	"math/bits"
	"slices"
	"unsafe"
)

// A record takes 24 bytes, and a stencil leaves several on every word. But neighbouring words are
// mostly touched by neighbouring lanes of one instruction, so a page that the kernel has left behind
// is packed: each record becomes its changes from the one before, and the bytes that it stored.

const (
	layerBytes = int64(unsafe.Sizeof([pageWords]record{}))
	openPages  = 4096 // that stay unpacked, in a kernel that never comes back to one
	mostSpare  = 64   // layers
)

// pool holds the pages of all shadows within a budget.
type pool struct {
	room    int64                // in bytes
	open    []*page              // the unpacked ones, oldest first
	spare   []*[pageWords]record // layers, which left to the collector would double the memory
	scratch []byte
}

type fields [6]uint32

func (r *record) fields() fields {
	first := bits.TrailingZeros32(r.lanes) % 32
	return fields{uint32(first), r.lanes >> first, r.warp, r.time, r.site, uint32(r.class)<<8 | uint32(r.bytes)}
}

func (f *fields) record() record {
	return record{lanes: f[1] << f[0], warp: f[2], time: f[3], site: f[4], class: class(f[5] >> 8), bytes: uint8(f[5])}
}

// storedBytes returns a bit for each byte of the record's value that means something.
func (r *record) storedBytes() uint8 {
	if !r.class.isStore() {
		return 0
	}
	return r.bytes
}

// forecast expects a record to be like the one before, with its lane moved on as far as that one's was.
type forecast struct {
	fields
	lane uint32
}

func (f *forecast) moveOn() { f.fields[0], f.lane = (2*f.fields[0]-f.lane)%32, f.fields[0] }

func (m *pool) packOldest() {
	p, out := m.open[0], m.scratch[:0]
	var expected forecast
	for k, layer := range p.layers {
		for i, count := range p.count {
			if k >= int(count) {
				continue
			}
			actual := layer[i].fields()
			out, expected.fields = appendChanges(out, expected.fields[:], actual[:]), actual
			expected.moveOn()
			for rest := layer[i].storedBytes(); rest != 0; rest &= rest - 1 {
				out = append(out, byte(layer[i].value>>(8*bits.TrailingZeros8(rest))))
			}
		}
	}
	p.packed = append([]byte{}, out...)
	m.room += int64(len(p.layers))*layerBytes - int64(cap(p.packed))
	if len(m.spare) < mostSpare {
		m.spare = append(m.spare, p.layers...)
	}
	p.layers, m.open, m.scratch = nil, m.open[1:], out
}

func (m *pool) unpack(p *page) {
	in := p.packed
	var expected forecast
	for k := range slices.Max(p.count[:]) {
		layer := m.addLayer(p)
		for i, count := range p.count {
			if k >= count {
				continue
			}
			in = applyChanges(in, expected.fields[:])
			layer[i] = expected.record()
			expected.moveOn()
			for rest := layer[i].storedBytes(); rest != 0; rest, in = rest&(rest-1), in[1:] {
				layer[i].value |= uint32(in[0]) << (8 * bits.TrailingZeros8(rest))
			}
		}
	}
	m.room += int64(cap(p.packed))
	p.packed, m.open = nil, append(m.open, p)
}

// addLayer returns one that holds whatever it held before.
func (m *pool) addLayer(p *page) *[pageWords]record {
	if len(m.spare) == 0 {
		m.spare = append(m.spare, new([pageWords]record))
	}
	last := len(m.spare) - 1
	p.layers, m.spare, m.room = append(p.layers, m.spare[last]), m.spare[:last], m.room-layerBytes
	return p.layers[len(p.layers)-1]
}
