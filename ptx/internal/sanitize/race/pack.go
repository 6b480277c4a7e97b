package race

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

// A record takes 24 bytes, and a stencil leaves several on every word. But neighbouring words are
// mostly touched by neighbouring lanes of one instruction, so a page that the kernel has left behind
// is packed: each record becomes a byte that says which fields differ from the one before, and
// those differences.

const (
	layerBytes = int64(unsafe.Sizeof([pageWords]record{}))
	openPages  = 4096 // that stay unpacked, in a kernel that never comes back to one
)

// pool holds the pages of all shadows within a budget.
type pool struct {
	room    int64   // in bytes
	open    []*page // the unpacked ones, oldest first
	scratch []byte
}

type fields [7]uint32

func (r *record) fields() fields {
	first := bits.TrailingZeros32(r.lanes) % 32
	return fields{uint32(first), r.lanes >> first, r.warp, r.time, r.site, r.value, uint32(r.class)<<8 | uint32(r.bytes)}
}

func (f *fields) record() record {
	return record{lanes: f[1] << f[0], warp: f[2], time: f[3], site: f[4], value: f[5], class: class(f[6] >> 8), bytes: uint8(f[6])}
}

func (m *pool) packOldest() {
	p, out := m.open[0], m.scratch[:0]
	var expected fields
	for k, layer := range p.layers {
		for i, count := range p.count {
			if k >= int(count) {
				continue
			}
			head, actual := len(out), layer[i].fields()
			out = append(out, 0)
			for f := range actual {
				if actual[f] != expected[f] {
					out[head] |= 1 << f
					out = binary.AppendVarint(out, int64(int32(actual[f]-expected[f])))
				}
			}
			expected = actual
			expected[0]++
		}
	}
	p.packed = append([]byte{}, out...)
	m.room += int64(len(p.layers))*layerBytes - int64(cap(p.packed))
	p.layers, m.open, m.scratch = nil, m.open[1:], out
}

func (m *pool) unpack(p *page) {
	in := p.packed
	var expected fields
	for k := range slices.Max(p.count[:]) {
		layer := m.addLayer(p)
		for i, count := range p.count {
			if k >= count {
				continue
			}
			differing := in[0]
			for in = in[1:]; differing != 0; differing &= differing - 1 {
				difference, n := binary.Varint(in)
				expected[bits.TrailingZeros8(differing)] += uint32(difference)
				in = in[n:]
			}
			layer[i] = expected.record()
			expected[0]++
		}
	}
	m.room += int64(cap(p.packed))
	p.packed, m.open = nil, append(m.open, p)
}

func (m *pool) addLayer(p *page) *[pageWords]record {
	m.room -= layerBytes
	p.layers = append(p.layers, new([pageWords]record))
	return p.layers[len(p.layers)-1]
}
