package buildlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/internal/words"
	"github.com/warpglass/warpglass/ptx/internal/buildlog/occupancy"
	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
	"github.com/warpglass/warpglass/ptx/internal/text/names"
)

// Summary is what to know first about a log.
type Summary struct {
	Failed bool `json:"failed"`
	// CutAt is a line at which the log breaks off in the middle of a report, or 0.
	CutAt int `json:"cutAt,omitempty"`
	// Verdict says in a sentence how the build went and, if it failed, why.
	Verdict string `json:"verdict"`
	// Findings are sentences on spills, stack and occupancy.
	Findings []string `json:"findings"`
	Kernels  int      `json:"kernels"`
	// Functions counts the records of device functions; one function has a record for each kernel that calls it.
	Functions int      `json:"functions"`
	Archs     []string `json:"archs"`
	Errors    int      `json:"errors"`
	Warnings  int      `json:"warnings"`
	// Heaviest are the functions that spill most, then those with the largest frames.
	Heaviest []Heavy `json:"heaviest"`
}

// Heavy is the worst record of a function that spills or has a stack frame.
type Heavy struct {
	Name  string `json:"name"`
	Short string `json:"short"`
	// Kernel is the short name of the kernel that a device function was compiled for.
	Kernel      string `json:"kernel,omitempty"`
	Arch        string `json:"arch,omitempty"`
	StackFrame  int    `json:"stackFrame"`
	SpillStores int    `json:"spillStores"`
	SpillLoads  int    `json:"spillLoads"`
	Line        int    `json:"line"`
}

const heaviestShown = 10

// Summarize sums up a log.
func Summarize(log *Log) Summary {
	s := Summary{Failed: Failed(log), CutAt: log.cutAt, Kernels: len(log.Kernels), Archs: []string{}, Findings: []string{}}
	for _, m := range slices.Concat(log.Messages, log.OtherMessages) {
		if isError(&m) {
			s.Errors++
		} else if m.Severity == diagnostic.Warning {
			s.Warnings++
		}
	}
	archs, last := map[string]bool{"": true}, ""
	Each(log, func(f *Function, k *Kernel) {
		if k == nil || f != &k.Function {
			s.Functions++
		}
		if f.Arch != last && !archs[f.Arch] {
			archs[f.Arch], s.Archs = true, append(s.Archs, f.Arch)
		}
		last = f.Arch
	})
	heavy := heavyFunctions(log, s.Kernels+s.Functions)
	s.Heaviest, s.Verdict = heaviest(heavy), verdict(log, s)
	for _, finding := range []string{spillFinding(log, heavy), stackFinding(heavy), occupancyFinding(log), mixFinding(log)} {
		if finding != "" {
			s.Findings = append(s.Findings, finding)
		}
	}
	return s
}

// heavyFunctions returns the worst record of each function that spills or has a frame.
func heavyFunctions(log *Log, records int) []entry {
	heavy, index := make([]entry, 0, records), make(map[string]int, records)
	Each(log, func(f *Function, k *Kernel) {
		e := entry{f, k}
		if value(f.StackFrame)+spilled(e) == 0 {
			return
		}
		if i, seen := index[f.Name]; !seen {
			index[f.Name], heavy = len(heavy), append(heavy, e)
		} else if heavierFirst(e, heavy[i]) < 0 {
			heavy[i] = e
		}
	})
	return heavy
}

func heaviest(heavy []entry) []Heavy {
	var top []entry
	for _, e := range heavy {
		if len(top) == heaviestShown && heavierFirst(e, top[heaviestShown-1]) > 0 {
			continue
		}
		if at, _ := slices.BinarySearchFunc(top, e, heavierFirst); at < heaviestShown {
			top = slices.Insert(top[:min(len(top), heaviestShown-1)], at, e)
		}
	}
	list := make([]Heavy, len(top))
	for i, e := range top {
		list[i] = Heavy{
			Name: e.Name, Short: names.Short(e.Name), Kernel: names.Short(e.caller()), Arch: e.Arch, Line: e.FrameLine,
			StackFrame: value(e.StackFrame), SpillStores: value(e.SpillStores), SpillLoads: value(e.SpillLoads),
		}
	}
	return list
}

func spilled(e entry) int { return value(e.SpillStores) + value(e.SpillLoads) }

func heavierFirst(a, b entry) int {
	return cmp.Or(spilled(b)-spilled(a), value(b.StackFrame)-value(a.StackFrame), a.Line-b.Line)
}

func verdict(log *Log, s Summary) string {
	if m := Cause(log); m != nil {
		where := ""
		if m.Output != "" {
			where = " at " + m.Output
		}
		return fmt.Sprintf("The build failed%s: %s", where, withReadableNames(m.Message))
	}
	if s.CutAt > 0 {
		return fmt.Sprintf("The log breaks off at line %d, so it does not show how the build ended.", s.CutAt)
	}
	if s.Kernels+s.Functions == 0 {
		return "The log shows no errors and no kernels. To get each kernel's figures, build with nvcc -Xptxas -v."
	}
	if s.Warnings > 0 {
		return fmt.Sprintf("The log shows no errors and %s.", words.Count(s.Warnings, "warning"))
	}
	return "The log shows no errors or warnings."
}

func spillFinding(log *Log, heavy []entry) string {
	spilling := 0
	for _, e := range heavy {
		spilling += min(spilled(e), 1)
	}
	if spilling == 0 {
		unknown := 0
		Each(log, func(f *Function, _ *Kernel) {
			if _, line := spills(f); line == 0 {
				unknown++
			}
		})
		switch {
		case !gives(log, spills):
			return ""
		case unknown > 0:
			return "The log has no figures for the spills of " + words.Count(unknown, "function") + ". No other function spills registers."
		}
		return "No function spills registers."
	}
	worst, start := slices.MinFunc(heavy, heavierFirst), "One function spills registers:"
	if spilling > 1 {
		start = fmt.Sprintf("%d functions spill registers, most of all", spilling)
	}
	return fmt.Sprintf("%s %s, with %d bytes of stores and %d of loads.", start, names.Short(worst.Name), value(worst.SpillStores), value(worst.SpillLoads))
}

func stackFinding(heavy []entry) string {
	if len(heavy) == 0 {
		return ""
	}
	largest := slices.MaxFunc(heavy, func(a, b entry) int { return value(a.StackFrame) - value(b.StackFrame) })
	frame := value(largest.StackFrame)
	if frame == 0 {
		return ""
	}
	finding := fmt.Sprintf("The largest stack frame is that of %s, %d bytes per thread.", names.Short(largest.Name), frame)
	if frame > 2*value(largest.SpillStores) {
		finding += " Most of it is not spills but local arrays or call arguments."
	}
	return finding
}

func occupancyFinding(log *Log) string {
	var order []string
	counts, blocks := map[string]int{}, fmt.Sprintf("blocks of %d threads", log.Block)
	for i := range log.Kernels {
		if log.Kernels[i].Threads > 0 {
			blocks = "the blocks that the PTX declares"
		}
		o := log.Kernels[i].Occupancy
		if o == nil {
			continue
		}
		state := o.Limit
		counts[state]++
		if counts[state] == 1 {
			order = append(order, state)
		}
	}
	if order == nil {
		return ""
	}
	slices.SortStableFunc(order, func(a, b string) int { return counts[b] - counts[a] })
	for i, state := range order {
		kernels := words.Count(counts[state], "kernel")
		switch state {
		case occupancy.Unlimited:
			order[i] = "full for " + kernels
		case occupancy.NoFit:
			order[i] = "zero for " + kernels + " that cannot be launched"
		default:
			order[i] = "limited by " + state + " for " + kernels
		}
	}
	return fmt.Sprintf("With %s, occupancy is %s.", blocks, strings.Join(order, ", "))
}

func mixFinding(log *Log) string {
	uncertain := 0
	Each(log, func(f *Function, _ *Kernel) {
		if f.Uncertain {
			uncertain++
		}
	})
	if uncertain == 0 {
		return ""
	}
	return fmt.Sprintf("Parallel jobs wrote over one another, so the figures of %s are matched by order and may be swapped. Build with make --output-sync or Ninja to be sure.",
		words.Count(uncertain, "function"))
}
