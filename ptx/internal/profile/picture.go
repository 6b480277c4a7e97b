package profile

import (
	"fmt"
	"slices"
	"sort"

	"github.com/warpglass/warpglass/internal/words"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/sanitize/finding"
	"github.com/warpglass/warpglass/ptx/internal/sim"
)

// sample is the request of an instruction that was furthest from the ideal.
type sample struct {
	finding.Event
	space       syntax.Space
	size        int
	perPass     int
	mask        uint32
	addresses   sim.Row
	allocations [sim.WarpSize]*sim.Allocation
	cost, ideal int64
}

func newSample(x *sim.Exec, r *sim.Request, cost, ideal int64) *sample {
	s := &sample{
		Event: finding.Now(x, sim.FirstLane(r.Mask)), space: r.Space, size: r.Size, perPass: r.LanesPerPass(),
		mask: r.Mask, cost: cost, ideal: ideal,
	}
	all := x.Device.Allocations(r.Space)
	for rest := r.Mask; rest != 0; rest &= rest - 1 {
		lane := sim.FirstLane(rest)
		s.addresses[lane] = r.Address(lane)
		if above := sort.Search(len(all), func(i int) bool { return all[i].Address > s.addresses[lane] }); above > 0 {
			s.allocations[lane] = all[above-1]
		}
	}
	return s
}

// Picture lays one request's lanes out on the rows that it costs: sectors of 32 bytes, or
// wavefronts of 32 banks.
type Picture struct {
	Shared  bool     `json:"shared"`
	Summary string   `json:"summary"`
	Advice  string   `json:"advice"`  // empty if the request is ideal
	Columns int      `json:"columns"` // bytes or banks
	Width   int      `json:"width"`   // of a cell, in columns
	Rows    [][]Cell `json:"rows"`
	Step    int64    `json:"step"`
	Block   int64    `json:"block"`
	Warp    int      `json:"warp"`
}

// Cell is one address of a request.
type Cell struct {
	Column  int    `json:"column"`
	Lanes   []int  `json:"lanes"`
	Element string `json:"element"`
}

// Picture returns the worst request so far that a line has made, or nil.
func (p *Profiler) Picture(line int) *Picture {
	var worst *sample
	for _, fn := range p.functions {
		for pc := range fn.Code {
			s := p.tallies[fn][pc].worst
			if s != nil && p.line(s.Instruction) == line && (worst == nil || s.cost-s.ideal > worst.cost-worst.ideal) {
				worst = s
			}
		}
	}
	if worst == nil {
		return nil
	}
	picture := &Picture{Shared: worst.space == syntax.Shared, Columns: sim.Banks, Step: worst.Step, Block: worst.Block, Warp: worst.Warp}
	if picture.Shared {
		worst.drawBanks(picture)
	} else {
		worst.drawSectors(picture)
	}
	return picture
}

func (s *sample) lanes() (lanes []int) {
	for rest := s.mask; rest != 0; rest &= rest - 1 {
		lanes = append(lanes, sim.FirstLane(rest))
	}
	return lanes
}

// put adds a lane to a row, in the cell of its column if there is one.
func (s *sample) put(row []Cell, column, lane int) []Cell {
	if i := slices.IndexFunc(row, func(c Cell) bool { return c.Column == column }); i >= 0 {
		row[i].Lanes = append(row[i].Lanes, lane)
		return row
	}
	element := fmt.Sprintf("%#x", s.addresses[lane])
	if a := s.allocations[lane]; a != nil {
		element = finding.Element(a, int64(s.addresses[lane]-a.Address), s.Instruction)
	}
	return append(row, Cell{column, []int{lane}, element})
}

func (s *sample) drawSectors(p *Picture) {
	var sectors []uint64
	for _, lane := range s.lanes() {
		sectors = append(sectors, s.addresses[lane]/sim.SectorBytes)
	}
	slices.Sort(sectors)
	sectors = slices.Compact(sectors)
	p.Rows, p.Width = make([][]Cell, len(sectors)), s.size
	used := 0
	for _, lane := range s.lanes() {
		row, _ := slices.BinarySearch(sectors, s.addresses[lane]/sim.SectorBytes)
		used -= len(p.Rows[row]) * s.size
		p.Rows[row] = s.put(p.Rows[row], int(s.addresses[lane]%sim.SectorBytes), lane)
		used += len(p.Rows[row]) * s.size
	}
	p.Summary = fmt.Sprintf("The warp moves %s, and uses %d of those %d bytes.", words.Count(s.cost, "sector"), used, s.cost*sim.SectorBytes)
	switch stride := s.stride(); {
	case s.cost == s.ideal:
	case stride > int64(s.size):
		p.Advice = fmt.Sprintf("Neighbouring lanes are %d bytes apart. With neighbouring elements, %s would do.", stride, words.Count(s.ideal, "sector"))
	case stride == int64(s.size):
		p.Advice = fmt.Sprintf("The lanes start %d bytes into a sector. Starting at a multiple of 32, %s would do.",
			s.addresses[s.Lane]%sim.SectorBytes, words.Count(s.ideal, "sector"))
	default:
		p.Advice = fmt.Sprintf("If the lanes' addresses lay together, %s would do.", words.Count(s.ideal, "sector"))
	}
}

// drawBanks gives each lane the first wavefront of its pass in which its bank is free or serves its word.
func (s *sample) drawBanks(p *Picture) {
	p.Width = max(s.size/sim.BankBytes, 1)
	pass, firstRow := -1, 0
	for _, lane := range s.lanes() {
		if lane/s.perPass != pass {
			pass, firstRow = lane/s.perPass, len(p.Rows)
		}
		word, row := s.addresses[lane]/sim.BankBytes, firstRow
		bank := int(word % sim.Banks)
		taken := func(c Cell) bool { return c.Column == bank && s.addresses[c.Lanes[0]]/sim.BankBytes != word }
		for row < len(p.Rows) && slices.ContainsFunc(p.Rows[row], taken) {
			row++
		}
		if row == len(p.Rows) {
			p.Rows = append(p.Rows, nil)
		}
		p.Rows[row] = s.put(p.Rows[row], bank, lane)
	}
	if s.cost == s.ideal {
		p.Summary = fmt.Sprintf("The warp is served in %s, with no bank conflict.", words.Count(s.cost, "wavefront"))
		return
	}
	p.Summary = fmt.Sprintf("The warp needs %s where %d would do: a bank serves one word at a time.", words.Count(s.cost, "wavefront"), s.ideal)
	p.Advice = "Spread the lanes that share a column over different banks."
	if stride := s.stride(); stride > 0 {
		p.Advice = fmt.Sprintf("Neighbouring lanes are %d bytes apart. %d bytes apart, as after padding each row, they would use different banks.",
			stride, stride+int64(p.Width*sim.BankBytes))
		if unit := int64(p.Width * sim.BankBytes); stride%(2*unit) != 0 {
			p.Advice = fmt.Sprintf("Neighbouring lanes are %d bytes apart. At an odd multiple of %d they would use different banks.", stride, unit)
		}
	}
}

// stride returns the distance between the addresses of neighbouring lanes, or zero if it varies.
func (s *sample) stride() (stride int64) {
	lanes := s.lanes()
	for i := 1; i < len(lanes); i++ {
		step := int64(s.addresses[lanes[i]] - s.addresses[lanes[i-1]])
		if i > 1 && step != stride {
			return 0
		}
		stride = step
	}
	return stride
}
