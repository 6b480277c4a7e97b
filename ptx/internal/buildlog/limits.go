package buildlog

import (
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

func registers(f *Function) (int, int) { return value(f.Registers), f.UsageLine }

func spills(f *Function) (int, int) {
	return max(value(f.SpillStores), value(f.SpillLoads)), f.FrameLine
}

func stack(f *Function) (int, int) {
	if f.TotalStack != nil && *f.TotalStack >= value(f.StackFrame) {
		return *f.TotalStack, f.UsageLine
	}
	return value(f.StackFrame), f.FrameLine
}

func gives(log *Log, read measure) bool {
	found := false
	Each(log, func(f *Function, _ *Kernel) {
		_, line := read(f)
		found = found || line > 0
	})
	return found
}

// Check returns the limits that a log breaks. A limit that the log has no figures for counts as
// broken, so that a build which lost its -v flag does not pass unseen.
func Check(log *Log, limits Limits) []Breach {
	breaches := []Breach{}
	for _, rule := range []struct {
		most        *int
		read        measure
		name, units string
	}{
		{limits.Registers, registers, "registers", "registers"},
		{limits.Spills, spills, "spills", "bytes of spills"},
		{limits.Stack, stack, "stack", "bytes of stack"},
	} {
		if rule.most == nil {
			continue
		}
		if !gives(log, rule.read) {
			breaches = append(breaches, Breach{Message: "The log has no figures for " + rule.name + " to check. Build with nvcc -Xptxas -v."})
		}
		Each(log, func(f *Function, k *Kernel) {
			if figure, line := rule.read(f); figure > *rule.most {
				who := describe(names.Short(f.Name), names.Short(entry{f, k}.caller()), f.Arch)
				breaches = append(breaches, Breach{line, f.Name, fmt.Sprintf("%s has %d %s; the limit is %d.", who, figure, rule.units, *rule.most)})
			}
		})
	}
	if limits.Baseline != nil {
		breaches = append(breaches, regressions(limits.Baseline, log)...)
	}
	return breaches
}

func regressions(baseline, log *Log) []Breach {
	var breaches []Breach
	for which, l := range []*Log{log, baseline} {
		if len(l.Kernels)+len(l.Functions) == 0 {
			return []Breach{{Message: "The " + []string{"log", "baseline"}[which] + " has no kernels to compare. Build with nvcc -Xptxas -v."}}
		}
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
