package sim

import (
	"math/bits"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/syntax"
)

// The units in which the memory system serves a warp.
const (
	SectorBytes = 32
	BankBytes   = 4
	Banks       = 32

	wavefrontBytes = Banks * BankBytes
)

// Request is what one load or store by a warp asks of global or of shared memory. Atomics, bulk
// copies, mbarriers and the operands of wgmma take other paths through a GPU and make none.
type Request struct {
	Space syntax.Space
	Kind  AccessKind
	Size  int // bytes for each lane
	Mask  uint32

	base  *Row
	delta uint64
	span  *span // if the fast path has measured the base
}

// Address returns a lane's address in the request's space.
func (r *Request) Address(lane int) uint64 { return r.base[lane] + r.delta }

// Cost returns the sectors of a global request, or the wavefronts of a shared one.
func (r *Request) Cost() int {
	s := r.span
	if s == nil {
		return r.count()
	}
	// Moving every lane by whole sectors, or by whole banks, leaves the cost as it is.
	shape := 1<<16 | uint32(r.Size)<<8 | uint32(r.delta%BankBytes)
	if r.Space == syntax.Global {
		shape = uint32(r.Size)<<8 | uint32(r.delta%SectorBytes)
	} else if (s.high+r.delta)/BankBytes-(s.low+r.delta)/BankBytes < Banks {
		return WarpSize / r.LanesPerPass()
	}
	if s.shape != shape {
		s.shape, s.cost = shape, r.count()
	}
	return s.cost
}

// LanesPerPass returns how many lanes shared memory serves at a time: wide accesses go by half or
// quarter warps.
func (r *Request) LanesPerPass() int {
	return WarpSize * BankBytes >> bits.TrailingZeros(uint(min(max(r.Size, BankBytes), wavefrontBytes)))
}

func (r *Request) count() (cost int) {
	if r.Space == syntax.Global {
		return r.Distinct(r.Mask, SectorBytes)
	}
	lanes := r.LanesPerPass()
	for pass := uint32(widthMask(lanes)); pass != 0; pass <<= lanes {
		cost += r.wavefronts(r.Mask & pass)
	}
	return cost
}

// Distinct returns how many aligned pieces of memory hold the first bytes of some lanes. The size
// of a piece is a power of two.
func (r *Request) Distinct(lanes uint32, size int) int {
	var pieces [WarpSize]uint64
	n, shift, highest := 0, bits.TrailingZeros(uint(size))&63, uint64(0)
	for ; lanes != 0; lanes &= lanes - 1 {
		piece := r.Address(FirstLane(lanes))>>shift + 1
		if piece > highest || piece < highest && !slices.Contains(pieces[:n], piece) {
			pieces[n%WarpSize], highest = piece, max(highest, piece)
			n++
		}
	}
	return n
}

// wavefronts returns the most different words that the lanes of one pass want from any one bank.
// Aligned wide accesses collide in all their banks or in none, so each one's first word tells.
func (r *Request) wavefronts(lanes uint32) int {
	var first [Banks]uint32
	var lanesOf [Banks]uint32
	var used, contested uint32
	for ; lanes != 0; lanes &= lanes - 1 {
		word := uint32(r.Address(FirstLane(lanes)) / BankBytes)
		bank := word % Banks
		lanesOf[bank] |= lanes & -lanes
		if used>>bank&1 == 0 {
			first[bank], used = word, used|1<<bank
		} else if first[bank] != word {
			contested |= 1 << bank
		}
	}
	most := int(bit(used != 0))
	for ; contested != 0; contested &= contested - 1 {
		most = max(most, r.Distinct(lanesOf[FirstLane(contested)], BankBytes))
	}
	return most
}

func (x *Exec) notifyRequest() {
	for _, o := range x.Machine.observers {
		if o.Request != nil {
			o.Request(x, &x.request)
		}
	}
}

// request reports the lanes that go to the same space as this part, in whichever allocations.
func (a *Access) request() {
	if a.Part == 0 {
		a.requested = 0
	}
	if a.space != syntax.Global && a.space != syntax.Shared || a.stride != 0 || a.Mask&a.requested != 0 || !a.makesRequest() {
		return
	}
	x, lanes := a.x, a.Mask
	x.request = Request{Space: a.space, Kind: a.Kind, Size: a.Size, base: &a.Offsets, delta: a.Start}
	if a.pending != 0 {
		x.request.base, x.request.delta = &x.requestAddresses, 0
		for rest := a.Mask | a.pending; rest != 0; rest &= rest - 1 {
			lane := FirstLane(rest)
			space, address := a.Space, (a.base[lane]+a.delta)&a.wrap
			if a.Mask>>lane&1 != 0 {
				space, address = a.space, a.Address(lane)
			} else if space == syntax.Generic {
				space, address = x.Machine.Resolve(address)
			}
			x.requestAddresses[lane], lanes = address, lanes|bit(space == a.space)<<lane
		}
	}
	x.request.Mask, a.requested = lanes, a.requested|lanes
	x.notifyRequest()
}

func (a *Access) makesRequest() bool {
	switch in := a.x.Instruction(); in.Op {
	case "ld", "ldu", "st", "ldmatrix", "stmatrix", "wmma":
		return !a.Async && a.Align == 0
	case "cp":
		return a.space == syntax.Global && !in.Has("bulk")
	}
	return false
}
