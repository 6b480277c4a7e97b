package sim

import (
	"unsafe"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/sim/vector"
)

// On the vector unit each load and store has a window onto the allocation that it reached last. An access that lies
// wholly within it needs no search. Any other ends the stretch, and the window is then opened anew. If that does not
// help, the general way finds each lane's allocation, or its fault.

// windowed is an access that has a window.
type windowed struct {
	site     *Site
	address  *Address
	moves    bool      // the vector unit moves the bytes too; otherwise it only checks the addresses
	adds     bool      // or else it is an atomic add whose result is unused, which the vector unit can do in the lanes' order
	prologue []RunFunc // fills the address's base, if that is no register
	at       Value
	index    int // into instance.reached
}

// reached is the rest of an open window.
type reached struct {
	allocation *Allocation
	start      uint64
	space      syntax.Space
	total      *Total // to which the window adds
	claimed    bool   // all of the allocation is
	last       uint64 // otherwise, the offset of the last claim

	// These hold while the window's phase does.
	span    span
	spacing Spacing
}

// accessByWindow reports whether it has executed a load or store. If not, it may have prepared x.access for the
// general way.
func (x *Exec) accessByWindow(o *lowered, mask uint32) bool {
	m, w := &x.machine, o.window
	if x.traced && x.stepVectors(o) || m.Held == nil && x.openWindow(w, mask) && x.stepVectors(o) {
		return true
	} else if m.Held == nil {
		return false
	}
	window, to, a := (*vector.Window)(x.at(w.at)), &x.Frame.instance.reached[w.index], &x.access
	x.describeAccess(w.site, window, to, mask)
	if !w.moves {
		m.Held, a.located = nil, true
		return false
	}
	if to.allocation.filled != nil {
		a.fillPages()
	}
	if !to.claimed {
		x.claimByWindow(w, mask)
	}
	m.Release()
	if w.site.Kind != Load && a.Allocation.dirty != nil {
		a.touchPages()
	}
	if x.watchesAccesses {
		a.Spacing = to.spacing
		for _, hook := range x.onAccess {
			hook(x, a)
		}
	}
	if x.watchesRequests && (to.space == syntax.Global || to.space == syntax.Shared) {
		x.requestByWindow(window, to)
	}
	return true
}

// claimByWindow claims what an access that is held is about to reach.
func (x *Exec) claimByWindow(w *windowed, mask uint32) {
	window, to, offsets := (*vector.Window)(x.at(w.at)), &x.Frame.instance.reached[w.index], &x.access.Offsets
	first, writes := offsets[0], w.site.Kind != Load
	to.allocation.claims.expect(2*first - to.last)
	to.last = first
	if !x.claimRange(to.allocation, first+uint64(window.Low), uint64(window.High-window.Low)+uint64(w.site.size), writes) {
		claimLanes(x, to.allocation, offsets, mask, w.site.size, writes)
	}
}

// describeAccess completes x.access, which has the offsets of an access that is held.
func (x *Exec) describeAccess(site *Site, window *vector.Window, to *reached, mask uint32) {
	a := &x.access
	a.Site, a.Size, a.x, a.Part, a.Mask, a.Written = site, site.size, x, 0, mask, mask&-bit(site.Kind != Load)
	a.Allocation, a.Start, a.space, a.address, a.Owner, a.stride = to.allocation, to.start, to.space, to.start+a.Offsets[0], nil, 0
	switch to.space {
	case syntax.Shared:
		a.Owner, a.data = x.Block, x.Block.Shared[to.start:]
	case syntax.Local:
		a.data, a.stride = x.Warp.local[to.start:], x.Warp.localStride
	default:
		a.data = to.allocation.data
	}
	if window.Phase == vector.NoPhase {
		window.PhaseBits, to.span.shape = phaseBits(to.space, window.Spread), 0
		if x.watchesAccesses {
			to.spacing = SpacingOf(&a.Offsets, mask, a.Size)
		}
	}
	if phase := uint8(a.Offsets[0]) & window.PhaseBits; phase != window.Phase {
		window.Phase, to.span.shape = phase, 0
	}
}

// phaseBits returns the bits of the first lane's offset on which the cost of a request depends. Spread is the OR
// of the other lanes' distances from it.
func phaseBits(space syntax.Space, spread uint32) uint8 {
	unit := uint32(BankBytes)
	if space == syntax.Global {
		unit = SectorBytes
	}
	return uint8((unit - 1) * bit(spread%unit != 0))
}

// requestByWindow reports x.access as a request, and lets the window repeat what that adds to the traffic.
func (x *Exec) requestByWindow(window *vector.Window, to *reached) {
	a, r := &x.access, &x.request
	var before Total
	if to.total != nil {
		before = *to.total
		if to.span.shape != 0 {
			*to.total = Total{before.Requests + int64(window.Adds[0]), before.Cost + int64(window.Adds[1])}
			return
		}
	}
	r.Space, r.Kind, r.Size, r.Mask, r.mayPair = a.space, a.Kind, a.Size, a.Mask, a.mayPair && a.space == syntax.Shared
	r.base, r.delta, r.span, r.shape = packedOf(&a.Offsets), a.Start, &to.span, 1
	to.span.low, to.span.high = a.Offsets[0]+uint64(window.Low), a.Offsets[0]+uint64(window.High)
	for _, hook := range x.onRequest {
		hook(x, r)
	}
	if to.total != nil {
		window.Adds, to.span.shape = [2]uint32{uint32(to.total.Requests - before.Requests), uint32(to.total.Cost - before.Cost)}, 1
		// Words that lie within one row of banks cost the same in any pattern.
		const snug = wavefrontBytes - BankBytes
		if a.space == syntax.Shared && r.Size <= BankBytes && !window.Held && window.High-window.Low < snug {
			window.Snug, window.Phase, window.PhaseBits = snug, 0, 0
		}
	}
}

// openWindow opens a window onto what the first lane reaches, if that may have one.
func (x *Exec) openWindow(w *windowed, mask uint32) bool {
	var p place
	runAll(w.prologue, x, mask)
	if w.address.reg != ir.None {
		x.Frame.spread(w.address.reg)
	}
	address, size, writes := w.address.Of(x, FirstLane(mask)), uint64(w.site.size), w.site.Kind != Load
	x.locate(&p, w.site.Space, address, x.hint(w.site.Kind))
	a, origin := p.Allocation, address-(p.address-p.Start)
	if a == nil || a.Size < size || p.Start%size != 0 || !x.isSteady(&p, origin) || writes && (p.space == syntax.Const || p.space == syntax.Param) {
		return false
	}
	to := reached{allocation: a, start: p.Start, space: p.space, claimed: p.space != syntax.Global || (w.moves || x.task == nil) && x.claimAll(a, writes)}
	inOrder := w.adds && !x.seeded && x.onCombine == nil && p.space != syntax.Local
	if inOrder && !to.claimed && !x.watchesAccesses && a.dirty == nil && a.filled == nil {
		if sums := x.task.sumsFor(a); sums != nil {
			p.data, to.claimed = sums, true
		}
	}
	window := (*vector.Window)(x.at(w.at))
	if window.Limit == 0 {
		x.windows = append(x.windows, window)
	}
	window.Bias, window.Limit, window.Mask, window.Snug = w.address.Offset-origin, uint32(min(a.Size-size+1, 1<<31)), 0, 0
	switch window.Region, window.Data = vector.Anywhere, addressOf(unsafe.SliceData(p.data)); p.space {
	case syntax.Shared:
		window.Region, window.Data = vector.Shared, uintptr(p.Start)
	case syntax.Local:
		window.Region, window.Data = vector.Local, uintptr(p.Start)
	}
	requests := x.watchesRequests && w.moves && (p.space == syntax.Global || p.space == syntax.Shared)
	if requests && x.traffic != nil {
		to.total = x.traffic.Of(p.space, w.site.Kind)
	}
	window.Totals, window.Stores = addressOf(to.total), writes && p.space != syntax.Local
	window.Claims = !to.claimed
	window.Held = !w.moves && (!inOrder || !to.claimed) || x.watchesAccesses || requests && to.total == nil || writes && a.dirty != nil || a.filled != nil
	if window.Held && !w.moves {
		window.Stores = false // the general way counts it
	}
	x.Frame.instance.reached[w.index] = to
	return true
}

// isSteady reports whether addresses from an origin on lead to the same allocation for every warp, while windows stay open.
func (x *Exec) isSteady(p *place, origin uint64) bool {
	switch p.space {
	case syntax.Shared:
		return origin%(1<<narrowAddresses.windowShift) == p.Start // it names no block of the cluster
	case syntax.Local:
		f := x.frameHolding(p.address)
		return p.Allocation != &x.alloca && (f == x.Frame || f == x.Frame.Caller || f.Caller == nil)
	}
	return !p.Allocation.Heap && p.Allocation.PerThread == nil
}

// closeWindows must follow any change to where memory lies, or to what has to be done about an access.
func (wk *worker) closeWindows() {
	for _, window := range wk.windows {
		window.Limit = 0
	}
	clear(wk.windows)
	wk.windows = wk.windows[:0]
}

// stackShape says where the local variables of a call and its caller lie. Those of the kernel never move.
type stackShape struct {
	base, callerBase uint64
	caller           *Function
}

// checkStack closes the windows if a function's local ones were opened in a call of another shape.
func (x *Exec) checkStack() {
	f, shape := x.Frame, stackShape{}
	if f.Caller != nil {
		shape = stackShape{f.Base, f.Caller.Base, f.Caller.Function}
	}
	if shape != f.instance.stack {
		f.instance.stack = shape
		x.closeWindows()
	}
}
