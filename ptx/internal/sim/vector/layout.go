package vector

import (
	"slices"
	"unsafe"
)

// Code is a function for the vector unit.
type Code struct {
	First      []*Op  // by instruction; nil for one that was refused
	Homes      []Home // by register
	FrameBytes int    // with the series
}

// Home says where a register has a Series.
type Home struct {
	Series Row // zero if it has none
	// ReadAsRow is set if its row is written along with its series. Otherwise only instructions that were not
	// refused read it, and their definitions must first have it spread.
	ReadAsRow bool
}

// layout puts the steps in order. First comes the way of a whole warp, which takes the twins. Then come the rows'
// steps of those instructions, the steps that spread their registers, and the entries to chained steps.
type layout struct {
	*plan
	ops       []step
	starts    []int // by instruction
	detours   []detour
	constants map[Series]Row
	spare     []Row // series for the scratch rows, and then for each source
	nothing   Row   // a series that stands for no register
}

// detour is an instruction that has twins.
type detour struct {
	pc         int
	start, end int // of its twins
	rows       int // its useRows
	needed     []*planned
}

// Finish returns the code. The registers are given by number, those that cannot have a series with no Bits.
// Series are put behind the frame's present bytes.
func (b *Builder) Finish(registers []Register, frameBytes int) Code {
	l := &layout{plan: newPlan(b, registers), ops: make([]step, 0, 2*len(b.steps)), constants: map[Series]Row{}}
	code := Code{First: make([]*Op, len(b.instructions)), Homes: make([]Home, len(registers)), FrameBytes: frameBytes}
	for i := range l.registers {
		if r := &l.registers[i]; r.spacing != irregular {
			r.Series, code.FrameBytes = Row(code.FrameBytes), code.FrameBytes+seriesBytes
			code.Homes[i] = r.Home
		}
	}
	for range len(b.scratch) + len("abc") {
		l.spare = append(l.spare, b.allocate(seriesBytes, nil))
	}
	l.nothing = l.constant(Series{void: 1, inRow: 1})
	l.addMainWay()
	l.addDetours()
	entries := l.chain()
	ops := make([]Op, len(l.ops))
	for i, s := range l.ops {
		ops[i] = s.Op
		ops[i].address = addressOf(s.kernel)
	}
	for pc, in := range b.instructions {
		if in.start < in.end {
			code.First[pc] = &ops[entries[pc]]
		}
	}
	return code
}

func distance(from, to int) Row { return Row((to - from) * int(unsafe.Sizeof(Op{}))) }

func (l *layout) add(k kernel, pc int, o Op) {
	o.pc = int32(pc)
	l.ops = append(l.ops, step{o, k})
}

func (l *layout) addMainWay() {
	for pc, in := range l.instructions {
		l.starts = append(l.starts, len(l.ops))
		body, guarded := l.body(pc), l.isGuarded(pc)
		if guarded {
			l.ops = append(l.ops, l.steps[in.start])
		}
		switch {
		case len(body) == 0:
			l.add(leave, pc, Op{})
		case l.hasTwin[pc]:
			l.addTwins(pc)
		default:
			l.addRowSteps(pc)
		}
		if guarded {
			l.add(unguard, pc, Op{})
			l.ops[l.starts[pc]].c = distance(l.starts[pc], len(l.ops))
		}
	}
	l.starts = append(l.starts, len(l.ops))
	l.add(leave, len(l.instructions), Op{})
	for i := range l.ops {
		if s := &l.ops[i]; s.kernel == branch {
			s.c = distance(i, l.starts[s.b])
		}
	}
}

func (l *layout) isGuarded(pc int) bool {
	return len(l.body(pc)) < l.instructions[pc].end-l.instructions[pc].start
}

func (l *layout) addRowSteps(pc int) {
	for _, s := range l.body(pc) {
		if r := l.byRow[s.a]; isLocate(s) && r != nil && r.Series != 0 {
			l.add(either(s.kernel == locate64, locateSeries64, locateSeries32), pc, Op{d: r.row, a: r.Series, b: s.b})
		}
		l.ops = append(l.ops, s)
	}
}

func (l *layout) addSpread(pc int, r *planned) {
	l.add(either(r.Bits > 32, spreadSeries64, spreadSeries32), pc, Op{d: r.row, a: r.Series})
}

func (l *layout) addTwins(pc int) {
	d := detour{pc: pc, start: len(l.ops)}
	l.translate(l.body(pc), func(s step, t twin) { l.addTwin(s, t) })
	if r := &l.registers[l.instructions[pc].defs[0]]; r.ReadAsRow && r.Series != 0 {
		l.addSpread(pc, r)
	}
	d.end = len(l.ops)
	l.detours = append(l.detours, d)
}

// addTwin puts series in the place of a step's rows.
func (l *layout) addTwin(s step, t twin) {
	pc := int(s.pc)
	switch s.kernel {
	case requireUnwatched:
		l.ops = append(l.ops, s)
		return
	case wordSeries:
		s.c = Row(s.k)
	case threadSeries:
		s.c = threadSeriesAt(s.k)
	}
	if series := l.seriesAt(s.d); series != 0 {
		s.d = series
	}
	for i, width := range t.widths {
		source, first := s.source(i), either(width == 'w', first64Series, first32Series)
		switch series, contents := l.seriesAt(*source), l.settled[*source]; {
		case series != 0:
			*source = series
		case contents != nil:
			*source = l.constant(contents.series(width == 'w'))
		case s.kernel == either(width == 'w', move64Series, move32Series):
			s.kernel = first
		default:
			series = l.spare[len(l.scratch)+i]
			l.add(first, pc, Op{d: series, a: *source})
			*source = series
		}
	}
	if t.by != 0 {
		s.b = l.constant(Series{first: t.by})
	}
	l.ops = append(l.ops, s)
}

// seriesAt returns the series of a register or a scratch row, or zero.
func (l *layout) seriesAt(row Row) Row {
	if r := l.byRow[row]; r != nil {
		return r.Series
	} else if i := slices.Index(l.scratch, row); i >= 0 {
		return l.spare[i]
	}
	return 0
}

func (l *layout) constant(s Series) Row {
	if l.constants[s] == 0 {
		l.constants[s] = l.allocate(seriesBytes, unsafe.Slice((*uint32)(unsafe.Pointer(new(s))), seriesBytes/4))
	}
	return l.constants[s]
}

// addDetours adds the way by the rows. A warp with idle lanes keeps to it from one instruction to the next.
func (l *layout) addDetours() {
	for i := range l.detours {
		d := &l.detours[i]
		l.addDetour(d)
		if next := i + 1; next == len(l.detours) || l.detours[next].start != d.end {
			l.add(skip, d.pc, Op{k: uint32(distance(len(l.ops), d.end))})
		}
	}
	for _, d := range l.detours {
		l.ops[d.rows].c = distance(d.rows, len(l.ops))
		for _, r := range d.needed {
			l.addSpread(d.pc, r)
		}
		l.add(byRows, d.pc, Op{k: uint32(distance(len(l.ops), d.rows))})
	}
}

func (l *layout) addDetour(d *detour) {
	in := l.instructions[d.pc]
	d.rows = len(l.ops)
	for i := d.start; i < d.end; i++ {
		if l.ops[i].kernel != requireUnwatched {
			l.ops[i].k = uint32(distance(i, d.rows))
		}
	}
	l.add(useRows, d.pc, Op{k: uint32(distance(d.rows, d.start)), d: l.nothing, a: l.nothing, b: l.nothing})
	if r := &l.registers[in.defs[0]]; r.Series != 0 {
		l.ops[d.rows].d, d.needed = r.Series, append(d.needed, r)
	}
	checked := 0
	for _, use := range in.uses {
		switch r := &l.registers[use]; {
		case r.Series == 0 || r.ReadAsRow:
		case checked < 2:
			*l.ops[d.rows].source(checked), d.needed = r.Series, append(d.needed, r)
			checked++
		default:
			l.addSpread(d.pc, r)
		}
	}
	l.ops = append(l.ops, l.body(d.pc)...)
}
