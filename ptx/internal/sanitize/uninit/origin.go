package uninit

import (
	"fmt"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

const everyBit = 1<<64 - 1

func lowBits(n int) uint64 { return 1<<n - 1 }

// value is what is undefined in one lane of a register, or in some bytes of memory.
type value struct {
	bits   uint64
	origin *origin
}

// add joins two values. Of their origins it keeps the one that is less likely to be padding.
func (v *value) add(other value) {
	if other.bits != 0 && (v.bits == 0 || other.origin.history > v.origin.history) {
		v.origin = other.origin
	}
	v.bits |= other.bits
}

// spread returns the result of a computation that every bit of the value can affect.
func (v value) spread() value {
	if v.bits == 0 {
		return value{}
	}
	return value{everyBit, v.origin.after(computed)}
}

// twins reports whether two values have their undefined bits from the same bytes. Those are unknown
// but constant, so they compare equal, as in a loop that updates part of a word with atom.cas.
func twins(a, b value) bool {
	return a.bits == b.bits && a.bits != 0 && a.origin.loaded == b.origin.loaded && a.origin.loaded.allocation != nil &&
		max(a.origin.history, b.origin.history) < computed
}

// history is the most that has been done with undefined bits since they were read.
type history uint8

const (
	copied     history = iota
	rearranged         // shifted, masked or packed
	extended           // with copies of a sign bit
	computed
)

type place struct {
	allocation *sim.Allocation
	offset     int64
}

// origin is the read that gave an undefined value: of a register, of a place, or by a shuffle.
type origin struct {
	finding.Event
	register string
	place
	shuffles bool // from lane offset, which takes no part

	history history
	alone   bool   // it was read by itself, as padding is not
	loaded  place  // the latest load that it came through
	pattern uint64 // what was undefined in all of that load
	later   *origin
}

// after returns the origin of a value that has been through an operation.
func (o *origin) after(h history) *origin {
	for ; o.history < h; o = o.later {
		if o.later == nil {
			o.later = new(*o)
			o.later.history++
		}
	}
	return o
}

// loadedFrom returns the origin of a value that a load has found in memory.
func (o *origin) loadedFrom(from place, pattern uint64) *origin {
	if o.history > copied {
		return o
	}
	loaded := *o
	loaded.loaded, loaded.pattern, loaded.later = from, pattern, nil
	return &loaded
}

// storedTo returns the origin of a value that goes to memory. One that goes back to where it came from
// has had a bit field set, and its other bits are padding.
func (o *origin) storedTo(to place) *origin {
	if o.loaded != to || o.history == computed {
		return o
	}
	return &origin{Event: o.Event, place: o.place}
}

// isPadding reports whether some of a store's bits are undefined only as the gaps of a struct are in its copy.
// Compilers take a struct apart into a vector's elements with signed instructions too.
func (v value) isPadding(elements int) bool {
	o := v.origin
	return !o.alone && (o.history == copied || v.bits == o.pattern && (o.history == rearranged || o.history == extended && elements > 1))
}

// report tells of an undefined value that has reached a result in a lane of the running instruction.
func (c *checker) report(x *sim.Exec, lane int, from *origin, effect func() string) {
	kind, use := finding.Uninitialized, finding.Now(x, lane)
	if from.shuffles {
		kind = finding.Barrier
	}
	if use.Instruction == from.Instruction && use.Step == from.Step && x.Decoded().Flags.Has(isa.Atomic) {
		c.log.Report(kind, "", from.Event, finding.Event{}, func() string { return c.describe(from) })
		return
	}
	c.log.Report(kind, "", from.Event, use, func() string {
		return fmt.Sprintf("%s, and the value %s at %s", c.describe(from), effect(), c.log.Where(use))
	})
}

func (c *checker) describe(o *origin) string {
	who, where, what := c.log.Who(o.Event), c.log.Where(o.Event), "register "+o.register
	if o.shuffles {
		return fmt.Sprintf("%s shuffles at %s from lane %d, which takes no part in that shuffle", who, where, o.offset)
	} else if o.allocation != nil {
		what = finding.Element(o.allocation, o.offset, o.Instruction)
	}
	return fmt.Sprintf("%s reads %s at %s before anything has written it", who, what, where)
}
