package vector

import "slices"

// spacing is the most that can be said of a value while its series holds.
type spacing uint8

const (
	uniform spacing = iota
	spaced
	irregular // it has no series
)

// twin is how a kernel's work is done on series.
type twin struct {
	widths  string // of the sources: n for narrow, w for wide
	uniform kernel // if all sources are uniform
	spaced  kernel // otherwise, if it can be done
	scales  bool   // then b must be uniform, or a if they can change places
	by      uint64 // a b that the kernel does not have
}

var twins = [256]twin{
	move32:     {widths: "n", uniform: move32Series, spaced: move32Series},
	move64:     {widths: "w", uniform: move64Series, spaced: move64Series},
	low64:      {widths: "w", uniform: move32Series, spaced: move32Series},
	high64:     {widths: "w", uniform: rightUSeries, by: 32},
	widenU32:   {widths: "n", uniform: move64Series, spaced: mulWideSpacedUSeries, by: 1},
	widenS32:   {widths: "n", uniform: mulWideSSeries, spaced: mulWideSpacedSSeries, by: 1},
	add32:      {widths: "nn", uniform: add32Series, spaced: add32Series},
	add64:      {widths: "ww", uniform: add64Series, spaced: add64Series},
	sub32:      {widths: "nn", uniform: sub32Series, spaced: sub32Series},
	sub64:      {widths: "ww", uniform: sub64Series, spaced: sub64Series},
	mulLow32:   {widths: "nn", uniform: mul32Series, spaced: mul32Series, scales: true},
	mulLow64:   {widths: "ww", uniform: mul64Series, spaced: mul64Series, scales: true},
	madLow32:   {widths: "nnn", uniform: mad32Series, spaced: mad32Series, scales: true},
	mulWideU32: {widths: "nn", uniform: mulWideUSeries, spaced: mulWideSpacedUSeries, scales: true},
	mulWideS32: {widths: "nn", uniform: mulWideSSeries, spaced: mulWideSpacedSSeries, scales: true},
	left32:     {widths: "nn", uniform: left32Series, spaced: left32Series, scales: true},
	left64:     {widths: "wn", uniform: left64Series, spaced: left64Series, scales: true},
	rightU32:   {widths: "nn", uniform: rightUSeries, spaced: rightSpacedSeries, scales: true},
	rightS32:   {widths: "nn", uniform: rightS32Series, spaced: rightSpacedSeries, scales: true},
	rightU64:   {widths: "wn", uniform: rightUSeries},
	and32:      {widths: "nn", uniform: andSeries, spaced: andSpacedSeries, scales: true},
	and64:      {widths: "ww", uniform: andSeries},
	or32:       {widths: "nn", uniform: orSeries},
	or64:       {widths: "ww", uniform: orSeries},
	xor32:      {widths: "nn", uniform: xorSeries},
	xor64:      {widths: "ww", uniform: xorSeries},
	minS32:     {widths: "nn", uniform: minS32Series},
	maxS32:     {widths: "nn", uniform: maxS32Series},
	minU32:     {widths: "nn", uniform: minU32Series},
	maxU32:     {widths: "nn", uniform: maxU32Series},
	equal32:    {widths: "nn", uniform: equalSeries, spaced: equalSpaced32Series},
	equal64:    {widths: "ww", uniform: equalSeries, spaced: equalSpaced64Series},
	greaterS32: {widths: "nn", uniform: greaterS32Series, spaced: greaterSpaced32Series},
	greaterU32: {widths: "nn", uniform: greaterUSeries, spaced: greaterSpaced32Series},
	greaterS64: {widths: "ww", uniform: greaterS64Series, spaced: greaterSpaced64Series},
	greaterU64: {widths: "ww", uniform: greaterUSeries, spaced: greaterSpaced64Series},
	fetchWord:  {uniform: wordSeries},
	fetchRow:   {uniform: threadSeries},
}

// translate gives each step of an instruction the kernel of its twin, with the rows still in place, and returns the
// spacing of the result. The steps are of no use if that is irregular.
func (p *plan) translate(steps []step, visit func(step, twin)) spacing {
	result := irregular
	for i, s := range steps {
		// A collective has no twin: lanes that stand at another one read its sources from their rows.
		if s.kernel == requireUnwatched && Watch(s.k) != Collectives {
			visit(s, twin{})
			continue
		}
		t, temporary := twins[s.kernel], slices.Index(p.scratch, s.d)
		var of [3]spacing
		for j, width := range t.widths {
			of[j] = p.spacingOf(*s.source(j), width == 'w')
		}
		if t.scales && of[0] < of[1] && slices.Contains(commutative, s.kernel) {
			s.a, s.b, of[0], of[1] = s.b, s.a, of[1], of[0]
		}
		result = slices.Max(of[:])
		s.kernel = either(result == uniform, t.uniform, t.spaced)
		// Only the last step may change a register, since a twin that gives up starts the instruction again.
		if result == irregular || s.kernel == leave || t.scales && of[1] != uniform || !p.isPromising(s) || (temporary < 0) != (i == len(steps)-1) {
			return irregular
		}
		if s.kernel == threadSeries {
			result = spaced
		}
		if temporary >= 0 {
			p.temporaries[temporary] = result
		}
		visit(s, t)
	}
	return result
}

// isPromising is false for a shift or a mask that may cut through a half of the warp.
func (p *plan) isPromising(s step) bool {
	switch s.kernel {
	case rightSpacedSeries:
		by := p.settled[s.b]
		return by != nil && by[0] >= 4 && by[0] < 32
	case andSpacedSeries:
		by := p.settled[s.b]
		return by != nil && (by[0]%16 == 0 || by[0]%16 == 15)
	}
	return true
}

func (p *plan) spacingOf(row Row, wide bool) spacing {
	if r := p.byRow[row]; r != nil {
		return r.spacing
	} else if i := slices.Index(p.scratch, row); i >= 0 {
		return p.temporaries[i]
	}
	contents, settled := p.settled[row]
	if contents == nil {
		return either(settled, uniform, irregular)
	}
	s := contents.series(wide)
	return either(s.void != 0, irregular, either(s.step|s.half == 0, uniform, spaced))
}
