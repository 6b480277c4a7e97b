package sim

import (
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir/mod"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
	"github.com/warpglass/warpglass/ptx/internal/numeric/matrix"
)

// An asynchronous copy lands as it is issued, which is one of the legal timings, so a wait for a
// group has nothing to do. Package inflight finds the kernels that rely on that timing.

// operandsBeforePolicy returns the number of operands, less a cache policy at the end.
func (l *Lowering) operandsBeforePolicy() int {
	return len(l.Operands) - int(bit(l.Has(mod.L2CacheHint)))
}

func lowerAsyncCopy(l *Lowering) Op {
	size := int(l.Operand(2).Value)
	if l.Operand(2).Kind != syntax.Int || size != 4 && size != 8 && size != 16 {
		l.Refusef("it must copy 4, 8 or 16 bytes")
	}
	to, from, wanted := l.Address(l.Operand(0), syntax.Shared), l.Address(l.Operand(1), syntax.Global), l.sourceBytes(size)
	load, store := &Site{Kind: Load, Space: syntax.Global, Align: size, Async: true, requests: true}, &Site{Kind: Store, Space: syntax.Shared, size: size, Async: true}
	return Op{Run: func(x *Exec, mask uint32) {
		var staged [WarpSize][16]byte
		for sizes, left := x.row(wanted), mask; left != 0; {
			n := sizes.get(FirstLane(left))
			if n > uint64(size) {
				x.Failf(OutOfBounds, FirstLane(left), "cp.async is to read %d bytes for a copy of %d", n, size)
			}
			alike := sizes.equal(n) & left
			left &^= alike
			a := x.Access(load, from, alike*bit(n > 0))
			for a.Size = int(n); a.Next(); {
				for rest := a.Mask; rest != 0; rest &= rest - 1 {
					copy(staged[FirstLane(rest)][:], a.Bytes(FirstLane(rest)))
				}
			}
		}
		for a := x.Access(store, to, mask); a.Next(); {
			for rest := a.Mask; rest != 0; rest &= rest - 1 {
				copy(a.Bytes(FirstLane(rest)), staged[FirstLane(rest)][:])
			}
		}
	}}
}

// sourceBytes returns how much of a cp.async comes from memory. The rest is zeros.
func (l *Lowering) sourceBytes(size int) Value {
	if l.operandsBeforePolicy() < 4 {
		return l.Constant(uint32(size))
	}
	if l.declaredType(l.Operand(3)) != syntax.Pred {
		return l.Source(l.Operand(3), syntax.U32)
	}
	ignored := l.Source(l.Operand(3), syntax.Pred)
	return l.computed(syntax.U32, func(x *Exec, row packed) {
		for lane := range WarpSize {
			row.set(lane, uint64(size)*(1-x.row(ignored).get(lane)))
		}
	})
}

// newPort returns one end of a copy that a single thread starts.
func newPort(kind AccessKind, space syntax.Space, align int) *Site {
	site := &Site{Kind: kind, Space: space, Align: align, Async: true}
	if kind == Atomic {
		site.Order, site.Scope = Relaxed, DeviceScope
	}
	return site
}

// use hands a range of memory to a function, as one access by a lane.
func (s *Site) use(x *Exec, lane int, address uint64, size int, use func(memory []byte)) {
	for a := x.accessOne(s, lane, address, size); a.Next(); {
		use(a.Bytes(lane))
	}
}

func (l *Lowering) reduces() bool {
	return l.Op.In(op.RedAsync, op.CpReduceAsyncBulk, op.CpReduceAsyncBulkTensor)
}

// intake is how memory takes in what a lane sends: by copying, or as the instruction combines.
type intake func(x *Exec, lane int, memory, data []byte)

func (l *Lowering) reductionOf(t syntax.Type) (intake, error) {
	if !l.reduces() {
		return func(_ *Exec, _ int, memory, data []byte) { copy(memory, data) }, nil
	}
	typed := *l.Form
	typed.Types = []syntax.Type{t}
	combine, err := alu.Combiner(&typed, t == syntax.F64) // unlike atom, it keeps f32 subnormals in global memory
	size := t.Bytes()
	return func(x *Exec, lane int, memory, data []byte) {
		for at := 0; at+size <= len(memory); at += size {
			old, operand := Get(memory[at:], size), Get(data[at:], size)
			result := combine(old, operand, 0)
			Put(memory[at:], size, result)
			x.notifyCombine(lane, t, old, operand, result)
		}
	}, err
}

// delivery is the destination of a bulk copy, with the mbarrier that counts its bytes, if any.
type delivery struct {
	*Site
	barrier   *mbarrierOperand
	multicast *Value // a bit for each block of the cluster that gets the data
}

// delivery lowers a destination whose mbarrier, if it has one, is operand i.
func (l *Lowering) delivery(space syntax.Space, align, i int) *delivery {
	kind := Store
	if l.reduces() {
		kind = Atomic
	}
	d := &delivery{Site: newPort(kind, space, align)}
	if space != syntax.Global {
		d.barrier = l.mbarrierOperand(i, Atomic, Release)
	}
	if l.Has(mod.MulticastCluster) {
		d.multicast = new(l.Source(l.Operand(l.operandsBeforePolicy()-1), syntax.B16))
	}
	return d
}

// deliver lets write fill size bytes at each destination, and counts some as having come.
func (d *delivery) deliver(x *Exec, lane int, address uint64, size, counted int, write func(memory []byte)) {
	if d.barrier == nil {
		d.use(x, lane, address, size, write)
		return
	}
	one := func(address, barrier uint64) {
		d.use(x, lane, address, size, write)
		d.barrier.update(x, x.accessOne(d.barrier.site, lane, barrier, d.barrier.site.size), func(_ int, b *Mbarrier) { b.Bytes -= int64(counted) })
	}
	barrier := d.barrier.Of(x, lane)
	if d.multicast == nil {
		one(address, barrier)
		return
	}
	for ranks := uint32(x.row(*d.multicast).get(lane)); ranks != 0; ranks &= ranks - 1 {
		told := FirstLane(ranks)
		if x.Decoded().Has(mod.CtaGroup2) { // in each pair, the block that is odd or even as the mbarrier's own is
			told = told&^1 | int(x.Block.rankOf(barrier)&1)
		}
		one(x.Block.InBlock(address, FirstLane(ranks)), x.Block.InBlock(barrier, told))
	}
}

// copySpaces returns the state spaces of a bulk copy's destination and source.
func (l *Lowering) copySpaces() (to, from syntax.Space) {
	var spaces []syntax.Space
	for _, modifier := range l.Modifiers {
		if space := modifier.Space(); space == syntax.Shared || space == syntax.Global {
			spaces = append(spaces, space)
		}
	}
	if len(spaces) != 2 || !slices.Contains(spaces, syntax.Shared) {
		l.Refusef("it needs two state spaces, at least one of them shared")
	}
	return spaces[0], spaces[1]
}

func (l *Lowering) reduction() intake {
	apply, err := l.reductionOf(l.Type())
	if err != nil {
		panic(refusal(err.Error()))
	}
	return apply
}

func lowerBulkCopy(l *Lowering) Op {
	const everyByte = 0xffff
	wanted := l.Constant(everyByte) // of each 16
	if l.Has(mod.CpMask) {
		wanted = l.Source(l.Operand(len(l.Operands)-1), syntax.B16)
	}
	toSpace, fromSpace := l.copySpaces()
	to, from, sizes := l.Address(l.Operand(0), toSpace), l.Address(l.Operand(1), fromSpace), l.Source(l.Operand(2), syntax.U32)
	source, dest, apply := newPort(Load, fromSpace, matrix.ChunkBytes), l.delivery(toSpace, matrix.ChunkBytes, 3), l.reduction()
	return Op{Run: func(x *Exec, mask uint32) {
		for ; mask != 0; mask &= mask - 1 {
			lane := FirstLane(mask)
			size := int(x.row(sizes).get(lane))
			if size%matrix.ChunkBytes != 0 {
				x.Failf(Misaligned, lane, "a bulk copy moves a multiple of 16 bytes, not %d", size)
			}
			var data []byte
			source.use(x, lane, from.Of(x, lane), size, func(memory []byte) { data = memory })
			dest.deliver(x, lane, to.Of(x, lane), size, size, func(memory []byte) {
				bytes := x.row(wanted).get(lane)
				if bytes == everyByte {
					apply(x, lane, memory, data)
					return
				}
				for i := range memory {
					if bytes>>(i%matrix.ChunkBytes)&1 != 0 {
						memory[i] = data[i]
					}
				}
			})
		}
	}}
}

// lowerAsyncStore lowers st.async and red.async, which send registers to a block of the cluster.
func lowerAsyncStore(l *Lowering) Op {
	if plain := !l.Has(mod.MbarrierCompleteTxBytes); plain && l.reduces() {
		return lowerAtomic(l)
	} else if plain {
		return lowerStore(l)
	}
	size, width := l.memorySite(Store, Weak).size, min(l.Type().Bytes(), 8)
	to, values := l.Address(l.Operand(0), l.Space), l.Sources(l.Operand(1), l.Type())
	if len(values)*width != size || l.Space == syntax.Global {
		l.Refusef("its operands do not go with its modifiers")
	}
	dest, apply := l.delivery(l.Space, size, 2), l.reduction()
	return Op{Run: func(x *Exec, mask uint32) {
		for ; mask != 0; mask &= mask - 1 {
			lane := FirstLane(mask)
			x.bytes = zeroed(x.bytes, size)
			for i, v := range values {
				Put(x.bytes[i*width:], width, x.row(v).get(lane))
			}
			dest.deliver(x, lane, to.Of(x, lane), size, size, func(memory []byte) { apply(x, lane, memory, x.bytes) })
		}
	}}
}
