package race

import "slices"

// Every access to a word looks at its few records. Those that did not fit are set aside, and only an
// access that they could matter to looks at them: the write after many reads, mostly.

// maxSetAside bounds the records that one shadow sets aside.
const maxSetAside = 1 << 21

type overflow struct {
	records map[uint64][]record // by word
	count   int
}

func (s *shadow) setAside(p *page, word uint64, r *record) {
	bit := uint64(1) << (word % pageWords)
	p.overflowed |= bit
	if s.overflow.count == maxSetAside {
		p.forgot |= bit
		return
	}
	if s.overflow.records == nil {
		s.overflow.records = map[uint64][]record{}
	}
	s.overflow.records[word] = append(s.overflow.records[word], *r)
	s.overflow.count++
}

// visitOverflow checks the access against what a word has set aside, which is of the kinds that it has kept.
func (v *visitor) visitOverflow(p *page, word uint64) {
	i := word % pageWords
	matters := slices.ContainsFunc(p.layers[:p.count[i]], func(layer *[pageWords]record) bool {
		old := &layer[i]
		return old.bytes&v.new.bytes != 0 && (v.new.class&observes != 0 && old.class&writes != 0 ||
			v.conflicts(old) && !v.storesTheSame(old))
	})
	if !matters || len(v.log.Entries) > 0 { // in a kernel that races everywhere, looking would take quadratic time
		return
	}
	if p.forgot>>i&1 != 0 {
		v.log.Note("So many threads use the same words that not all of them were checked for races.")
	}
	o := &v.memory.overflow
	all := o.records[word]
	kept := all[:0]
	for k := range all {
		if old := &all[k]; old.time >= v.memory.born && (old.bytes&v.new.bytes == 0 || old.time == v.new.time || v.meet(word, old)) {
			kept = append(kept, *old)
		}
	}
	o.count -= len(all) - len(kept)
	if len(kept) > 0 {
		o.records[word] = kept
		return
	}
	delete(o.records, word)
	p.overflowed &^= 1 << i
}
