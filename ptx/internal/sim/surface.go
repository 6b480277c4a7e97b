package sim

import (
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
)

// A surface is its buffer, so its accesses are global ones to the checkers and the debugger.

// surfaceAccess is a lowered suld, sust or sured.
type surfaceAccess struct {
	texel
	site     *Site
	elements []element
	outside  mod.Modifier                  // Trap, Clamp or Zero
	combine  func(old, b, c uint64) uint64 // of sured
}

func lowerSurfaceAccess(l *Lowering) Op {
	if l.Has(mod.P) {
		l.Refusef("only the unformatted accesses, with .b, are")
	}
	s := &surfaceAccess{outside: l.Choose(mod.Trap, mod.Clamp, mod.Zero)}
	switch l.Op {
	case op.Suld:
		s.site, s.texel, s.elements = l.memorySite(Load, Weak), l.texel(l.Operand(1), syntax.S32), l.memoryElements(l.Operand(0), Load)
	case op.Sust:
		s.site, s.texel, s.elements = l.memorySite(Store, Weak), l.texel(l.Operand(0), syntax.S32), l.memoryElements(l.Operand(1), Store)
	default:
		s.site, s.texel, s.elements = l.memorySite(Atomic, Relaxed), l.texel(l.Operand(0), syntax.S32), l.memoryElements(l.Operand(1), Store)
		s.combine = l.combiner(true)
	}
	s.site.Space, s.site.Align = syntax.Global, 1 // rows are packed, so only the place in a row is aligned
	return Op{Run: s.execute}
}

func (s *surfaceAccess) execute(x *Exec, mask uint32) {
	inside := uint32(0)
	for rest := mask; rest != 0; rest &= rest - 1 {
		lane := FirstLane(rest)
		if address, ok := s.locate(x, lane); ok {
			x.addresses[lane], inside = address, inside|1<<lane
		}
	}
	for a := x.accessAt(s.site, inside); a.Next(); {
		for rest := a.Mask; rest != 0; rest &= rest - 1 {
			s.transfer(x, FirstLane(rest), a.Bytes(FirstLane(rest)))
		}
	}
	for i := 0; s.site.Kind == Load && i < len(s.elements); i++ {
		x.row(s.elements[i].value).fill(0, mask&^inside)
	}
}

func (s *surfaceAccess) locate(x *Exec, lane int) (address uint64, inside bool) {
	surface, size := s.textureOf(x, lane), int64(s.site.size)
	at := [3]int64{2: int64(uint32(x.row(s.layer).get(lane)))}
	for axis, v := range s.coordinates {
		at[axis] = int64(int32(x.row(v).get(lane)))
	}
	if at[0]%size != 0 {
		x.Failf(Misaligned, lane, "a surface's x counts bytes, and %d is not a multiple of the %d that are accessed", at[0], size)
	}
	offset, inside := surface.Locate(at, size, s.outside == mod.Clamp)
	if !inside && s.outside == mod.Trap {
		x.Failf(OutOfBounds, lane, "byte %d of row %d in slice %d is outside the surface on %s", at[0], at[1], at[2], surface.memory.Name)
	}
	return surface.memory.Address + uint64(offset), inside
}

func (s *surfaceAccess) transfer(x *Exec, lane int, memory []byte) {
	for _, e := range s.elements {
		switch data, row := memory[e.offset:], x.row(e.value); s.site.Kind {
		case Load:
			row.set(lane, Get(data, e.size))
		case Store:
			Put(data, e.size, row.get(lane))
		default:
			Put(data, e.size, s.combine(Get(data, e.size), row.get(lane), 0))
		}
	}
}
