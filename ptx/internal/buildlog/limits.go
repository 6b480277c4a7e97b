package buildlog

import (
	"cmp"
	"fmt"

	"github.com/warpglass/warpglass/ptx/internal/text/names"
)

// Limits are what a build must keep to. A nil limit is not checked.
type Limits struct {
	Registers *int
	// Spills bounds a function's spill stores and its spill loads, each in bytes.
	Spills *int
	// Stack bounds a function's frame, and its total stack where the log gives that.
	Stack *int
	// Baseline is an earlier log. No figure may get worse than there, and no new function may spill.
	Baseline *Log
}

// Breach is a broken limit.
type Breach struct {
	// Line is in the log, and 0 for a limit that the log has no figures for.
	Line    int    `json:"line"`
	Name    string `json:"name,omitempty"`
	Message string `json:"message"`
}

// A measure reads a figure and its line from a function. The line is 0 if the log lacks the figure.
type measure func(f *Function) (figure, line int)

func registers(f *Function) (int, int) {
	if f.Registers == nil {
		return 0, 0
	}
	return *f.Registers, f.UsageLine
}

func spills(f *Function) (int, int) {
	most := max(value(f.SpillStores), value(f.SpillLoads))
	if f.SpillStores == nil || f.SpillLoads == nil {
		return most, 0
	}
	return most, f.FrameLine
}

func stack(f *Function) (int, int) {
	switch {
	case f.TotalStack != nil && *f.TotalStack >= value(f.StackFrame):
		return *f.TotalStack, f.UsageLine
	case f.StackFrame == nil:
		return 0, 0
	}
	return *f.StackFrame, f.FrameLine
}

// A gate is a figure that a limit can be set on.
type gate struct {
	read        measure
	name, units string
}

var gates = [...]gate{{registers, "registers", "registers"}, {spills, "spills", "bytes of spills"}, {stack, "stack", "bytes of stack"}}

// lacks reports whether a row should have the figure and has not. ptxas counts a device function's
// registers in its kernel's, and gives a kernel's total stack beside its registers.
func (g gate) lacks(e entry) bool {
	mayBeKernel := e.isKernel() || e.Name == unnamed || e.StackFrame == nil && e.SpillStores != nil // the last is a warning's row
	if g.name == "registers" && !mayBeKernel {
		return false
	}
	_, line := g.read(e.Function)
	return line == 0 || g.name == "stack" && e.isKernel() && e.UsageLine == 0
}

func (e entry) breach(format string, args ...any) Breach {
	return Breach{e.Line, e.Name, describe(names.Short(e.Name), names.Short(e.caller()), e.Arch) + fmt.Sprintf(format, args...)}
}

func gives(log *Log, read measure) bool {
	found := false
	Each(log, func(f *Function, _ *Kernel) {
		_, line := read(f)
		found = found || line > 0
	})
	return found
}

// Check returns the limits that a log breaks. A figure that a limit needs and the log lacks is a
// breach too, so that nothing passes unchecked.
func Check(log *Log, limits Limits) []Breach {
	breaches := []Breach{}
	for i, most := range [...]*int{limits.Registers, limits.Spills, limits.Stack} {
		if most != nil {
			breaches = append(breaches, gates[i].check(log, *most)...)
		}
	}
	if limits.Baseline != nil {
		breaches = append(breaches, regressions(limits.Baseline, log)...)
	}
	if log.cutAt > 0 && limits != (Limits{}) {
		breaches = append(breaches, Breach{Line: log.cutAt, Message: "The log breaks off here, so the rest of the build is not checked."})
	}
	return breaches
}

func (g gate) check(log *Log, most int) (breaches []Breach) {
	given := gives(log, g.read)
	if !given {
		breaches = append(breaches, Breach{Message: "The log has no figures for " + g.name + " to check. Build with nvcc -Xptxas -v."})
	}
	Each(log, func(f *Function, k *Kernel) {
		e := entry{f, k}
		if figure, line := g.read(f); figure > most {
			breach := e.breach(" has %d %s; the limit is %d.", figure, g.units, most)
			breach.Line = cmp.Or(line, f.Line)
			breaches = append(breaches, breach)
		} else if given && g.lacks(e) {
			breaches = append(breaches, e.breach(" has no figure for %s to check.", g.name))
		}
	})
	return breaches
}

func regressions(baseline, log *Log) (breaches []Breach) {
	for which, l := range []*Log{log, baseline} {
		if len(l.Kernels)+len(l.Functions) == 0 {
			return []Breach{{Message: "The " + []string{"log", "baseline"}[which] + " has no kernels to compare. Build with nvcc -Xptxas -v."}}
		}
	}
	if baseline.cutAt > 0 {
		breaches = append(breaches, Breach{Message: fmt.Sprintf("The baseline breaks off at its line %d, so the rest has nothing to be compared with.", baseline.cutAt)})
	}
	for _, c := range Compare(baseline, log).Changes {
		who := describe(c.Short, c.Kernel, c.Arch)
		for _, d := range c.Figures {
			if c.Verdict == Appeared && d.Figure == "spill stores" {
				breaches = append(breaches, Breach{c.LineAfter, c.Name, fmt.Sprintf("%s is new and has %d bytes of spill stores.", who, d.After)})
			} else if (c.Verdict == Worse || c.Verdict == Mixed) && isWorse(d) {
				breaches = append(breaches, Breach{c.LineAfter, c.Name, fmt.Sprintf("%s: %s went from %d to %d.", who, d.Figure, d.Before, d.After)})
			}
		}
	}
	return append(breaches, uncompared(baseline, log)...)
}

// uncompared lists the figures that may have got worse, but that only one of the logs has.
func uncompared(baseline, log *Log) (breaches []Breach) {
	spillsKnown := gives(baseline, spills)
	pair(baseline, log, func(old, now entry) {
		if now.Function == nil {
			return
		}
		for _, g := range gates {
			isNew := old.Function == nil
			expected := isNew && spillsKnown && g.name == "spills" || !isNew && !g.lacks(old)
			figure, _ := g.read(now.Function)
			if expected && g.lacks(now) {
				breaches = append(breaches, now.breach(" has no figure for %s to compare.", g.name))
			} else if !isNew && !expected && figure > 0 {
				breaches = append(breaches, now.breach(" has %d %s, and the baseline has no figure to compare.", figure, g.units))
			}
		}
	})
	return breaches
}

func describe(name, kernel, arch string) string {
	if kernel != "" {
		name += " in " + kernel
	}
	if arch != "" {
		name += " (" + arch + ")"
	}
	return name
}
