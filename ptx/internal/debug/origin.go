package debug

import (
	"fmt"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/ir/op"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// Place is a thread's register, or an element in memory, at a moment.
type Place struct {
	Moment
	Space string `json:"space"` // "reg", or a state space
	Name  string `json:"name"`  // of the register, or of the region

	Depth    int   `json:"depth"` // of the register's call
	Register int32 `json:"register"`
	Part     int   `json:"part"`

	Start  int64  `json:"start"` // of the region, in its space
	Offset int64  `json:"offset"`
	Type   string `json:"type"`
}

func registerPlace(at Moment, f *sim.Frame, s slot) Place {
	return Place{Moment: at, Space: syntax.RegSpace.String(), Name: s.name(f.Function.Decoded), Depth: f.Depth, Register: s.reg, Part: s.part}
}

func memoryPlace(at Moment, r region, offset int64, t launch.Type) Place {
	return Place{Moment: at, Space: r.Space.String(), Name: label(r.Allocation), Start: int64(r.start), Offset: offset, Type: t.String()}
}

// Origin answers where a value came from.
type Origin struct {
	Name        string  `json:"name"`  // of the place that was asked about
	Value       string  `json:"value"` // empty if nothing wrote it
	Line        int     `json:"line"`  // zero if no instruction wrote it
	At          Moment  `json:"at"`    // just before that instruction
	Instruction string  `json:"instruction"`
	Thread      string  `json:"thread"` // in words
	Note        string  `json:"note"`
	Inputs      []Input `json:"inputs"`
}

// Input is a value that an instruction used, which can be followed in turn.
type Input struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Role  string `json:"role"` // "address", "guard", "in lane 3" or empty
	Place Place  `json:"place"`
}

// write is how an instruction came to write a place.
type write struct {
	name, value string
	element     int64 // the byte of the lane's access at which the place starts
	none        bool  // the search reached the start of the register's call without a write
}

// originOf finds the last instruction that wrote a place.
func (d *Debugger) originOf(p Place) *Origin {
	s, w, space := newSearch(true, nil), &write{name: p.Name}, syntax.SpaceNamed(p.Space)
	d.seek(max(p.Step, 0))
	if f := d.frameOf(p); space == syntax.RegSpace && f != nil {
		w.value = d.registerText(f, slot{p.Register, p.Part}, p.Lane)
		d.watchRegister(s, p, w, declaredAmong(f.Function.Params, f.Function.Decoded, p.Register))
	} else if space != syntax.RegSpace && laneOrAny(p.Lane) != anyLane && d.step() == p.Step {
		d.watchMemory(s, p, w)
	} else {
		return &Origin{Name: p.Name, Note: "That value does not exist at its moment.", Inputs: []Input{}}
	}
	if space == syntax.Const || space == syntax.Param || !d.find(s, p.Step) || w.none {
		return &Origin{Name: w.name, Note: d.unwritten(space, p.Step), Inputs: []Input{}}
	}
	return d.explain(s.stop.Moment, p, w)
}

func declaredAmong(variables []*syntax.Variable, fn *ir.Function, reg int32) bool {
	return reg != fn.Carry() && slices.Contains(variables, fn.Registers[reg].Decl)
}

// frameOf returns the call that holds a register, in the machine as it stands, or nil.
func (d *Debugger) frameOf(p Place) *sim.Frame {
	w := d.warp(p.WarpID)
	if w == nil || laneOrAny(p.Lane) == anyLane || w.SplitOf(p.Lane) == nil {
		return nil
	}
	f := w.SplitOf(p.Lane).Frame
	for f != nil && f.Depth != p.Depth {
		f = f.Caller
	}
	if f == nil || !slices.Contains(d.slotsOf(f.Function.Decoded), slot{p.Register, p.Part}) {
		return nil
	}
	return f
}

func (d *Debugger) unwritten(space syntax.Space, step int64) string {
	never := "No instruction wrote it"
	if step < d.clamp(theEnd) {
		never = fmt.Sprintf("No instruction had written it yet at step %d", step)
	}
	switch space {
	case syntax.Param:
		return "It is an argument, given by the launch."
	case syntax.Const:
		return "It is constant memory, filled by the module or the launch."
	case syntax.Global:
		return never + ": it held this value when the run began."
	}
	return never + ". It is zero here, but could be anything on a GPU."
}

// selectedPart returns the element of a vector register that an operand such as %v.y names.
func selectedPart(o *syntax.Operand) (part int, selected bool) {
	if len(o.Selector) != 1 || o.Var == nil || o.Var.Vector == 0 {
		return 0, false
	}
	return max(strings.Index("xyzwrgba", o.Selector), 0) % 4, true
}

func (d *Debugger) watchRegister(s *search, p Place, w *write, isParameter bool) {
	wanted := slot{p.Register, p.Part}
	mine := func(x *sim.Exec, lanes uint32) bool { return lanes>>p.Lane&1 != 0 && p.runs(x) }
	s.only = &p.WarpID
	s.boundByStartOf(d.history, p.WarpID)
	s.After = func(x *sim.Exec, mask uint32) {
		if mine(x, mask) && x.Frame.Depth == p.Depth && wanted.writtenBy(x.Decoded()) && s.hit(x, p.Lane, "") {
			w.none = false
		}
	}
	s.Return = func(x *sim.Exec, lanes uint32) {
		f := x.Frame
		if mine(x, lanes) && f.Depth == p.Depth+1 && int(x.PC) < len(f.Function.Code) &&
			wanted.writtenBy(&f.Caller.Function.Decoded.Code[f.CallPC]) && s.hit(x, p.Lane, "") {
			w.none = false
		}
	}
	// A call begins the frame, so nothing before it can have written the register.
	s.Call = func(x *sim.Exec, callee *sim.Frame, lanes uint32) {
		if mine(x, lanes) && callee.Depth == p.Depth && s.hit(x, p.Lane, "") {
			w.none = !isParameter
		}
	}
}

func (d *Debugger) registerText(f *sim.Frame, s slot, lane int) string {
	return d.text(d.typesOf(f.Function.Decoded)[s.reg], f.Register(s.reg, s.part, lane), false)
}

func (d *Debugger) watchMemory(s *search, p Place, w *write) {
	space := syntax.SpaceNamed(p.Space)
	t, _ := launch.TypeNamed(p.Type)
	first, size := p.Start+p.Offset, int64(t.Size())
	if p.Offset > 0 || space != syntax.Param {
		w.name = fmt.Sprintf("%s[%d]", p.Name, p.Offset/size)
	}
	if space != syntax.Global {
		s.boundByStartOf(d.history, p.WarpID)
	}
	note := func(x *sim.Exec, r region, owner *sim.Block, lane int, start int64) {
		if offset := first - int64(r.start); offset >= 0 && s.hit(x, lane, "") {
			var element [8]byte
			copy(element[:], contents(r.Allocation, r.start, owner, x.Warp, lane)[offset:])
			*w = write{name: elementName(r.Allocation, offset, t), value: d.text(valueType{Type: t}, t.Get(element[:], 0), false), element: max(first-start, 0)}
		}
	}
	s.Access = func(x *sim.Exec, a *sim.Access) {
		lanes := a.Written
		if a.Allocation.Space != space || space == syntax.Shared && !p.holds(x.Device, a.Owner) || space == syntax.Local && !p.runs(x) {
			return
		} else if space == syntax.Local {
			lanes &= 1 << p.Lane
		}
		// Of several lanes that write one place, the highest writes last.
		for lane := sim.WarpSize - 1; lane >= 0 && lanes != 0; lane-- {
			if start := int64(a.Address(lane)); lanes>>lane&1 != 0 && start < first+size && first < start+int64(a.Size) {
				note(x, region{a.Allocation, a.Start}, a.Owner, lane, start)
			}
		}
	}
	if space != syntax.Local {
		return
	}
	// A function of the runtime, such as malloc, puts its result in a .param variable without an access.
	s.only, s.After = &p.WarpID, func(x *sim.Exec, mask uint32) {
		if mask>>p.Lane&1 == 0 || !p.runs(x) || x.Decoded().Op != op.Call {
			return
		}
		for _, result := range x.Decoded().CallSite().Returns {
			for _, a := range x.Frame.Function.Variables {
				if start := x.Frame.Base + a.Address; a.Variable == result.Var && uint64(first)-start < a.Size {
					note(x, region{a, start}, nil, p.Lane, first)
				}
			}
		}
	}
}
