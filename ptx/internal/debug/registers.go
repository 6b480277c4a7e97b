package debug

import (
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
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
	// Columns are the pinned registers, those that have just changed, and those that the instruction uses.
	Columns  []Register `json:"columns"`
	List     []Register `json:"list"`
	Unlisted int        `json:"unlisted"`
}

// Register is a register, or one element of a vector register.
type Register struct {
	Name    string   `json:"name"`
	Type    string   `json:"type"`
	Result  bool     `json:"result"`  // the current instruction writes it
	Changed uint32   `json:"changed"` // the lanes in which the latest move changed it
	Place   Place    `json:"place"`   // of lane 0
	Values  []string `json:"values"`  // by lane; empty for one that is not in the call
	Was     []string `json:"was"`     // likewise, for the changed lanes
	Summary string   `json:"summary"`
}

// slot is one row of a frame.
type slot struct {
	reg  int32
	part int
}

func partsOf(r syntax.Register) int { return max(r.Decl.Vector, 1) * max(r.Decl.Type.Bits()/64, 1) }

func slotsOf(fn *syntax.Function) (slots []slot) {
	for reg, r := range fn.Registers {
		for part := range partsOf(r) {
			slots = append(slots, slot{int32(reg), part})
		}
	}
	return slots
}

func (s slot) name(fn *syntax.Function) string {
	switch r := fn.Registers[s.reg]; {
	case r.Decl.Type == syntax.B128:
		return r.Name + [...]string{" low", " high"}[s.part%2]
	case r.Decl.Vector > 1 && s.part < 4:
		return r.Name + "." + "xyzw"[s.part:s.part+1]
	default:
		return r.Name
	}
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
	function *syntax.Function
	lanes    uint32
	rows     []sim.Row // by slot
}

// copyRegisters copies the frames that a step can end in: the current one and its caller's.
func (d *Debugger) copyRegisters() registerCopy {
	copied := registerCopy{d.at.WarpID, map[int]frameCopy{}}
	if here := d.split(); here != nil {
		for f := here.Frame; f != nil && len(copied.frames) < 2; f = f.Caller {
			frame := frameCopy{function: f.Function.Function, lanes: f.Lanes}
			slots := slotsOf(frame.function)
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
	f, pc := d.frame(q.Up)
	if f == nil {
		return r
	}
	for lane := range sim.WarpSize {
		r.Threads = append(r.Threads, d.threadName(d.at.Warp, lane))
	}
	fn := f.Function.Function
	v := registerView{Debugger: d, frame: f, hex: q.Hex, slots: slotsOf(fn), pc: pc}
	if before := d.previous.frames[f.Depth]; d.previous.warp == d.at.WarpID && before.function == fn {
		v.before = before
	}
	for _, i := range v.columns(q.Pinned) {
		r.Columns = append(r.Columns, v.column(i))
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
	hex    bool
	slots  []slot
	before frameCopy
	pc     int32
}

// columns picks the slots that matter at an instruction.
func (v *registerView) columns(pinned []string) (picked []int) {
	fn, pc := v.frame.Function.Function, v.pc
	pick := func(limit int, wanted func(i int) bool) {
		for i := 0; i < len(v.slots) && len(picked) < limit; i++ {
			if wanted(i) && !slices.Contains(picked, i) {
				picked = append(picked, i)
			}
		}
	}
	for _, name := range pinned {
		pick(maxColumns, func(i int) bool { return v.slots[i].name(fn) == name })
	}
	pick(len(picked)+maxChangedColumns, func(i int) bool { return v.changed(i) != 0 })
	pickOperands := func(in *syntax.Instruction, wanted isa.Access, limit int) {
		v.infos[in.ID].EachRegister(in, func(o *syntax.Operand, access isa.Access) {
			if access&wanted != 0 {
				pick(limit, func(i int) bool { return v.slots[i].reg == o.Reg })
			}
		})
	}
	if int(pc) < len(fn.Code) {
		pickOperands(&fn.Code[pc], isa.Read, maxColumns)
		pickOperands(&fn.Code[pc], isa.Write, maxColumns)
	}
	// Where that leaves room, the results of the instructions above give some context.
	for above := pc - 1; above >= 0 && len(picked) < minColumns; above-- {
		pickOperands(&fn.Code[above], isa.Write, minColumns)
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

func (v *registerView) typeOf(i int) valueType {
	return v.typesOf(v.frame.Function.Function)[v.slots[i].reg]
}

func (v *registerView) describe(i int) Register {
	s, code := v.slots[i], v.frame.Function.Code
	return Register{
		Name: s.name(v.frame.Function.Function), Type: v.typeOf(i).String(), Changed: v.changed(i),
		Result: int(v.pc) < len(code) && v.writes(&code[v.pc], s),
		Place:  registerPlace(Moment{v.at.Step, v.at.WarpID, 0}, v.frame, s),
	}
}

func (v *registerView) column(i int) Register {
	r := v.describe(i)
	r.Values, r.Was = make([]string, sim.WarpSize), make([]string, sim.WarpSize)
	for lane, value := range v.slots[i].row(v.frame) {
		if v.frame.Lanes>>lane&1 != 0 {
			r.Values[lane] = v.text(v.typeOf(i), value, v.hex)
		}
		if r.Changed>>lane&1 != 0 {
			r.Was[lane] = v.text(v.typeOf(i), v.before.rows[i][lane], v.hex)
		}
	}
	return r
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
