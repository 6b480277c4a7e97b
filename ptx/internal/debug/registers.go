package debug

import (
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

const (
	minColumns        = 3
	maxChangedColumns = 4
	maxColumns        = 24
	maxListed         = 150
)

// RegisterQuery says which registers to show, and how.
type RegisterQuery struct {
	Up     int      `json:"up"` // how many calls out from the innermost
	Hex    bool     `json:"hex"`
	Pinned []string `json:"pinned"`
	List   bool     `json:"list"`   // also sum up every register
	Filter string   `json:"filter"` // whose name holds this
}

// Registers is one call's registers across the warp.
type Registers struct {
	Threads []string `json:"threads"` // the %tid of each lane
	// Columns are the instruction's results and operands, then the pinned registers and those that have just changed.
	Columns  []Register `json:"columns"`
	List     []Register `json:"list"`
	Unlisted int        `json:"unlisted"`
}

// Register is a register, or one element of a vector register.
type Register struct {
	Name    string   `json:"name"`
	Type    string   `json:"type"`
	Result  bool     `json:"result"`  // Values are those that the current instruction is about to write
	Changed uint32   `json:"changed"` // the lanes in which the latest move changed it
	Place   Place    `json:"place"`   // of lane 0
	Values  []string `json:"values"`  // by lane; empty for one that is not in the call, or gets no result
	Was     []string `json:"was"`     // likewise, for the changed lanes
	Summary string   `json:"summary"`
}

// slot is one row of a frame.
type slot struct {
	reg  int32
	part int
}

func (d *Debugger) slotsOf(fn *ir.Function) (slots []slot) {
	for reg := range int32(len(d.typesOf(fn))) {
		parts := 1
		if reg != fn.Carry() {
			parts = max(fn.Registers[reg].Decl.Vector, 1) * max(fn.Registers[reg].Decl.Type.Bits()/64, 1)
		}
		for part := range parts {
			slots = append(slots, slot{reg, part})
		}
	}
	return slots
}

func (s slot) name(fn *ir.Function) string {
	switch name := fn.RegisterName(s.reg); {
	case s.reg != fn.Carry() && fn.Registers[s.reg].Decl.Type == syntax.B128:
		return name + [...]string{" low", " high"}[s.part%2]
	case s.reg != fn.Carry() && fn.Registers[s.reg].Decl.Vector > 1 && s.part < 4:
		return name + "." + "xyzw"[s.part:s.part+1]
	default:
		return name
	}
}

// writtenBy narrows an instruction's Defs to the elements that operands such as %v.y name.
func (s slot) writtenBy(in *ir.Instruction) bool {
	if !slices.Contains(in.Defs, s.reg) {
		return false
	}
	var parts []int
	in.EachRegister(func(o *syntax.Operand, access isa.Access) {
		if part, selected := selectedPart(o); selected && o.Reg == s.reg && access&isa.Write != 0 {
			parts = append(parts, part)
		}
	})
	return parts == nil || slices.Contains(parts, s.part)
}

func (s slot) row(f *sim.Frame) (row sim.Row) {
	for lane := range row {
		row[lane] = f.Register(s.reg, s.part, lane)
	}
	return row
}

// registerCopy is what a warp's registers held, to mark changes against.
type registerCopy struct {
	warp   WarpID
	frames map[int]frameCopy // by depth
}

type frameCopy struct {
	function *ir.Function
	lanes    uint32
	rows     []sim.Row // by slot
}

// copyRegisters copies the frames that a step can end in: the current one and its caller's.
func (d *Debugger) copyRegisters() registerCopy {
	copied := registerCopy{d.at.WarpID, map[int]frameCopy{}}
	if here := d.split(); here != nil {
		for f := here.Frame; f != nil && len(copied.frames) < 2; f = f.Caller {
			frame := frameCopy{function: f.Function.Decoded, lanes: f.Lanes}
			slots := d.slotsOf(frame.function)
			frame.rows = make([]sim.Row, len(slots))
			for i, s := range slots {
				frame.rows[i] = s.row(f)
			}
			copied.frames[f.Depth] = frame
		}
	}
	return copied
}

// frame returns a call of the current lanes, and where it stands.
func (d *Debugger) frame(up int) (f *sim.Frame, pc int32) {
	here := d.split()
	if here == nil {
		return nil, 0
	}
	for f, pc = here.Frame, here.PC; up > 0 && f.Caller != nil; up-- {
		f, pc = f.Caller, f.CallPC
	}
	return f, pc
}

// Registers returns registers of the warp that is looked at.
func (d *Debugger) Registers(q RegisterQuery) *Registers {
	r := &Registers{Threads: []string{}, Columns: []Register{}, List: []Register{}}
	results, resultLanes := d.results()
	f, pc := d.frame(q.Up)
	if f == nil {
		return r
	} else if q.Up > 0 {
		results = nil
	}
	for lane := range sim.WarpSize {
		r.Threads = append(r.Threads, d.threadName(d.at.Warp, lane))
	}
	fn := f.Function.Decoded
	v := registerView{Debugger: d, frame: f, fn: fn, hex: q.Hex, slots: d.slotsOf(fn)}
	if before := d.previous.frames[f.Depth]; d.previous.warp == d.at.WarpID && before.function == fn {
		v.before = before
	}
	for i, s := range v.slots {
		if row := results[s]; row != nil && resultLanes != 0 && len(r.Columns) < maxColumns {
			result := v.describe(i)
			result.Result, result.Changed, result.Values = true, 0, v.texts(i, *row, resultLanes)
			r.Columns = append(r.Columns, result)
		}
	}
	for _, i := range v.columns(int(pc), q.Pinned, minColumns-len(r.Columns)) {
		column := v.describe(i)
		column.Values = v.texts(i, v.slots[i].row(f), f.Lanes)
		if column.Changed != 0 {
			column.Was = v.texts(i, v.before.rows[i], column.Changed)
		}
		r.Columns = append(r.Columns, column)
	}
	for i, s := range v.slots {
		if !q.List || !strings.Contains(s.name(fn), q.Filter) {
			continue
		} else if len(r.List) == maxListed {
			r.Unlisted++
			continue
		}
		listed := v.describe(i)
		listed.Summary = v.summary(i)
		r.List = append(r.List, listed)
	}
	return r
}

type registerView struct {
	*Debugger
	frame  *sim.Frame
	fn     *ir.Function
	hex    bool
	slots  []slot
	before frameCopy
}

// columns picks the slots whose present values matter at an instruction.
func (v *registerView) columns(pc int, pinned []string, least int) (picked []int) {
	pick := func(limit int, wanted func(i int) bool) {
		for i := 0; i < len(v.slots) && len(picked) < limit; i++ {
			if wanted(i) && !slices.Contains(picked, i) {
				picked = append(picked, i)
			}
		}
	}
	pickAll := func(limit int, registers []int32) {
		for _, reg := range registers {
			pick(limit, func(i int) bool { return v.slots[i].reg == reg })
		}
	}
	if pc < len(v.fn.Code) {
		pickAll(maxColumns, v.fn.Code[pc].Uses)
	}
	pick(len(picked)+maxColumns, func(i int) bool { return len(pinned) > 0 && slices.Contains(pinned, v.slots[i].name(v.fn)) })
	pick(len(picked)+maxChangedColumns, func(i int) bool { return v.changed(i) != 0 })
	// Where that leaves room, the results of the instructions above give some context.
	for above := pc - 1; above >= 0 && len(picked) < least; above-- {
		pickAll(least, v.fn.Code[above].Defs)
	}
	return picked
}

func (v *registerView) changed(i int) (lanes uint32) {
	if v.before.rows == nil {
		return 0
	}
	for lane, value := range v.slots[i].row(v.frame) {
		if value != v.before.rows[i][lane] {
			lanes |= 1 << lane
		}
	}
	return lanes & v.before.lanes & v.frame.Lanes
}

func (v *registerView) typeOf(i int) valueType { return v.typesOf(v.fn)[v.slots[i].reg] }

func (v *registerView) describe(i int) Register {
	place := registerPlace(Moment{v.at.Step, v.at.WarpID, 0}, v.frame, v.slots[i])
	return Register{Name: place.Name, Type: v.typeOf(i).String(), Changed: v.changed(i), Place: place, Was: []string{}}
}

func (v *registerView) texts(i int, row sim.Row, lanes uint32) []string {
	texts := make([]string, sim.WarpSize)
	for lane, value := range row {
		if lanes>>lane&1 != 0 {
			texts[lane] = v.text(v.typeOf(i), value, v.hex)
		}
	}
	return texts
}

// summary puts a register's lanes in one line: a value that all share, or the first two and the last.
func (v *registerView) summary(i int) string {
	var values []uint64
	var set uint32
	for lane, value := range v.slots[i].row(v.frame) {
		if v.frame.Lanes>>lane&1 != 0 {
			values = append(values, value)
			set |= uint32(value&1) << lane
		}
	}
	text := func(value uint64) string { return v.text(v.typeOf(i), value, v.hex) }
	switch n := len(values); {
	case slices.Min(values) == slices.Max(values):
		return text(values[0])
	case v.typeOf(i).predicate:
		return "true in " + laneList(set)
	case n == 2:
		return text(values[0]) + ", " + text(values[1])
	default:
		return text(values[0]) + ", " + text(values[1]) + ", … " + text(values[n-1])
	}
}
