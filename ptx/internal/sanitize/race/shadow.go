package race

import "unsafe"

const (
	wordBytes  = 4
	pageWords  = 64
	chunkPages = 256

	// How many accesses that nothing orders a word keeps at hand. Shared memory has room for every warp.
	sharedDepth = 40
	globalDepth = 8
)

// record is an access by some lanes of a warp to some bytes of one word.
type record struct {
	warp  uint32
	lanes uint32
	time  uint32
	site  uint32
	value uint32 // the bytes that a store left
	class class  // of the site
	bytes uint8  // a bit for each
}

func (r *record) block() int64 { return int64(r.warp >> (blockLevel - warpLevel)) }

// page holds word i's records in layers[:count[i]][i]. Most words need one, so layers come as needed.
type page struct {
	count  [pageWords]uint8
	layers []*[pageWords]record
	packed []byte // stands for the layers while the page is not in use

	overflowed, forgot uint64 // the words that have set records aside, and those that had to drop some
}

// shadow remembers accesses to an address space. It only takes memory for the pages that are touched.
type shadow struct {
	*pool
	depth    int    // the most records for a word
	born     uint32 // earlier records are ordered before everything, or are from an earlier block
	overflow overflow
	// Ordinary writes from this time on are kept even before born, for the accesses that need a proxy fence.
	unfencedSince uint32

	chunks      map[uint64]*[chunkPages]*page
	recent      *[chunkPages]*page
	recentIndex uint64
}

// page returns the page of a word, unpacked, or nil if there is no room for it.
func (s *shadow) page(word uint64) *page {
	for s.room < 0 {
		if len(s.open) == 0 {
			return nil
		}
		s.packOldest()
	}
	index := word / pageWords / chunkPages
	if s.recent == nil || s.recentIndex != index {
		if s.chunks == nil {
			s.chunks = map[uint64]*[chunkPages]*page{}
		}
		s.recent, s.recentIndex = s.chunks[index], index
		if s.recent == nil {
			s.recent = new([chunkPages]*page)
			s.chunks[index], s.room = s.recent, s.room-int64(unsafe.Sizeof(*s.recent))
		}
	}
	p := &s.recent[word/pageWords%chunkPages]
	if *p == nil {
		if len(s.open) >= openPages {
			s.packOldest()
		}
		*p = new(page)
		s.open, s.room = append(s.open, *p), s.room-int64(unsafe.Sizeof(**p))
	} else if (*p).packed != nil {
		s.unpack(*p)
	}
	return *p
}

// add gives a word one more record. If it is full, the record takes the place of the one most like
// it, so that every kind of access stays at hand.
func (s *shadow) add(p *page, word uint64, r *record) {
	i := word % pageWords
	n := int(p.count[i])
	if n == len(p.layers) && n < s.depth {
		s.addLayer(p)
	}
	if n < len(p.layers) {
		p.layers[n][i] = *r
		p.count[i]++
		return
	}
	var victim *record
	best := -1
	for _, layer := range p.layers {
		old, likeness := &layer[i], 0
		for _, alike := range [...]bool{old.class&writes == r.class&writes, old.bytes == r.bytes, old.block() == r.block(), old.warp == r.warp} {
			likeness *= 2
			if alike {
				likeness++
			}
		}
		if likeness >= best {
			victim, best = old, likeness
		}
	}
	s.setAside(p, word, victim)
	*victim = *r
}
