package vector

import "slices"

// plan decides which of a function's registers are kept as a Series: those that are only written by instructions
// which have twins.
type plan struct {
	*Builder
	registers   []planned
	byRow       map[Row]*planned
	temporaries []spacing // by scratch row, within an instruction
	hasTwin     []bool    // by instruction
}

type planned struct {
	Register
	Home
	spacing spacing
	readers []int32 // the instructions that may have twins
	useful  bool    // its series is read, or is computed from another
}

func newPlan(b *Builder, registers []Register) *plan {
	p := &plan{
		Builder: b, registers: make([]planned, len(registers)), byRow: make(map[Row]*planned, len(registers)),
		temporaries: make([]spacing, len(b.scratch)), hasTwin: make([]bool, len(b.instructions)),
	}
	for i, r := range registers {
		p.registers[i] = planned{Register: r, spacing: irregular}
		if r.Bits > 1 {
			p.registers[i].spacing, p.byRow[r.row] = uniform, &p.registers[i]
		}
	}
	p.findSpacings()
	p.findReaders()
	return p
}

// body returns an instruction's steps after its guard.
func (p *plan) body(pc int) []step {
	steps := p.steps[p.instructions[pc].start:p.instructions[pc].end]
	if len(steps) > 0 && steps[0].kernel == guard {
		return steps[1:]
	}
	return steps
}

// findSpacings hopes for the best, and looks at an instruction again when one of its sources turns out worse.
func (p *plan) findSpacings() {
	var again []int32
	look := func(pc int) {
		in, result := &p.instructions[pc], irregular
		if len(in.defs) == 1 {
			result = p.translate(p.body(pc), func(step, twin) {})
		}
		p.hasTwin[pc] = result != irregular
		for _, def := range in.defs {
			if r := &p.registers[def]; r.spacing < result {
				r.spacing, again = result, append(again, r.readers...)
			}
		}
	}
	for pc, in := range p.instructions {
		for _, use := range in.uses {
			if r := &p.registers[use]; r.spacing != irregular {
				r.readers = append(r.readers, int32(pc))
			}
		}
		look(pc)
	}
	for len(again) > 0 {
		pc := again[len(again)-1]
		if again = again[:len(again)-1]; p.hasTwin[pc] {
			look(int(pc))
		}
	}
}

// findReaders learns whose rows are read, and leaves in its row a constant that is read in no other way.
func (p *plan) findReaders() {
	for pc, in := range p.instructions {
		p.dropUselessTwin(pc)
		base := p.baseOf(pc)
		for _, use := range in.uses {
			r := &p.registers[use]
			switch {
			case r.spacing == irregular:
			case p.hasTwin[pc]:
				r.useful, p.registers[in.defs[0]].useful = true, true
			case r == base:
				r.useful = true
			default:
				r.ReadAsRow = true
			}
		}
	}
	for i := range p.registers {
		if r := &p.registers[i]; !r.useful {
			r.spacing = irregular
		}
	}
	for pc := range p.instructions {
		p.dropUselessTwin(pc)
	}
}

// dropUselessTwin leaves an instruction to the rows if its result has no series and is no predicate.
func (p *plan) dropUselessTwin(pc int) {
	if p.hasTwin[pc] {
		d := &p.registers[p.instructions[pc].defs[0]]
		p.hasTwin[pc] = d.spacing != irregular || d.Bits == 1
	}
}

// baseOf returns the register that an instruction reads only to locate an access, or nil.
func (p *plan) baseOf(pc int) *planned {
	steps := p.body(pc)
	at := slices.IndexFunc(steps, isLocate)
	if at < 0 {
		return nil
	}
	base := steps[at].a
	for i, s := range steps {
		if i != at && (s.a == base || s.b == base || s.c == base) {
			return nil
		}
	}
	return p.byRow[base]
}

func isLocate(s step) bool { return s.kernel == locate32 || s.kernel == locate64 }
