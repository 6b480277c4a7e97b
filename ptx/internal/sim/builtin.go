package sim

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/launch"
)

// builtin is a function of the device runtime, executed for one lane at a time.
type builtin struct {
	arguments int
	run       func(c *laneCall)
}

// laneCall is one lane's call of a builtin.
type laneCall struct {
	*Exec
	site *callSite
	lane int
}

func (c *laneCall) argument(i int) uint64 {
	return c.site.actuals[c.site.results+i].get(c.Exec, c.Frame, c.lane)
}

// setResult sets a result, if the caller takes it.
func (c *laneCall) setResult(i int, value uint64) {
	if i < c.site.results {
		c.site.actuals[i].set(c.Exec, c.Frame, c.lane, value)
	}
}

func builtinNamed(name string) (builtin, bool) {
	switch name {
	case "vprintf":
		return builtin{2, (*laneCall).printf}, true
	case "malloc":
		return builtin{1, (*laneCall).malloc}, true
	case "free":
		return builtin{1, (*laneCall).free}, true
	case "__assertfail", "__assert_fail":
		return builtin{4, (*laneCall).failAssertion}, true
	}
	return builtin{}, false
}

func (l *Lowering) lowerBuiltin(target *syntax.Operand, site *callSite) Op {
	name := target.Name
	if target.Kind == syntax.FuncRef {
		name = target.Func.Name
	}
	if isOptiXCall(name) {
		return l.lowerOptiXCall(name, site)
	}
	b, known := builtinNamed(name)
	if !known {
		panic(refusal(name + " cannot be called: the module gives it no body, and the simulator does not provide it"))
	}
	return l.callEachLane(name, b, site)
}

func (l *Lowering) callEachLane(name string, b builtin, site *callSite) Op {
	if given := len(site.actuals) - site.results; given < b.arguments {
		l.Refusef("%s takes %d arguments, and is given %d", name, b.arguments, given)
	}
	call := &laneCall{site: site}
	return Op{Run: func(x *Exec, mask uint32) {
		for call.Exec = x; mask != 0; mask &= mask - 1 {
			call.lane = FirstLane(mask)
			b.run(call)
		}
	}}
}

// peek returns the bytes from a generic address to the end of its allocation, of which there must
// be at least size. Observers are not told.
func (c *laneCall) peek(address uint64, size int) []byte {
	a, hint := &c.access, 0
	c.locate(&a.place, syntax.Generic, address, &hint)
	if a.Allocation == nil || a.address-a.Start+uint64(size) > a.Allocation.Size {
		a.x, a.Site = c.Exec, &Site{Size: size}
		a.fail(c.lane)
	}
	return a.data[c.lane*a.stride:][a.address-a.Start : a.Allocation.Size]
}

// text returns the C string at a generic address.
func (c *laneCall) text(address uint64) []byte {
	if address == 0 {
		return []byte("(null)")
	}
	text, _, _ := bytes.Cut(c.peek(address, 1), []byte{0})
	return text
}

func (c *laneCall) failAssertion() {
	c.Failf(Trap, c.lane, "the assertion `%.500s` failed in %.500s, at %.500s:%d",
		c.text(c.argument(0)), c.text(c.argument(3)), c.text(c.argument(1)), uint32(c.argument(2)))
}

// heap hands out each address once, so that a use after free meets nothing.
type heap struct {
	next    uint64
	used    int64
	refusal string // tells of the first malloc that found no room
}

const (
	heapAlignment = 16
	heapGap       = 64
	heapOverhead  = 48 // so that a great many tiny blocks cannot outgrow the limit by much
)

func (m *Device) inHeap(address uint64) bool {
	return address-m.addresses.heap < m.heap.next-m.addresses.heap
}

// malloc returns null when the heap is full, as on a GPU.
func (c *laneCall) malloc() {
	m, size := c.Device, c.argument(0)
	line := m.module.Source.Line(c.Instruction().Span.Start)
	full := size > uint64(m.limits.Heap) || m.heap.used+int64(size)+heapOverhead > m.limits.Heap || m.heap.next+size >= m.addresses.windows
	if full && m.heap.refusal == "" {
		m.heap.refusal = fmt.Sprintf("malloc at line %d returned null for %d bytes, because the heap of %s had no room; "+
			"a GPU's can be set larger, and so can this one, with run --max-heap", line, size, launch.FormatSize(m.limits.Heap))
	}
	if size == 0 || full {
		c.setResult(0, 0)
		return
	}
	block := &Allocation{
		Name: fmt.Sprintf("the block from malloc at line %d", line), Space: syntax.Global, Heap: true,
		Address: m.heap.next, Size: size, data: make([]byte, size),
	}
	m.globals = append(m.globals, block)
	m.heap.next += alignUp(size, heapAlignment) + heapGap
	m.heap.used += int64(size) + heapOverhead
	c.setResult(0, block.Address)
}

func (c *laneCall) free() {
	m, address := c.Device, c.argument(0)
	if address == 0 {
		return
	}
	i := below(m.globals, address)
	if i < 0 || m.globals[i].Address != address || !m.globals[i].Heap {
		c.Failf(OutOfBounds, c.lane, "free is given %#x, which malloc did not return or which has been freed already", address)
	}
	m.heap.used -= int64(m.globals[i].Size) + heapOverhead
	m.globals = slices.Delete(m.globals, i, i+1)
}
