package buildlog

import "strings"

// readDump reads a line of cuobjdump -res-usage, and reports whether it was one.
func (p *parser) readDump(line string) bool {
	if at := strings.Index(line, "REG:"); at >= 0 && strings.Contains(line, "STACK:") {
		p.readDumpedFigures(p.jobAt(line[:at]), line[at:])
	} else if at := strings.Index(line, "GLOBAL:"); at >= 0 {
		var module Function
		p.readPairs(&module, line[at:])
		p.log.Modules = append(p.log.Modules, Module{p.jobAt(line[:at]).output, module.Fields})
	} else if prefix, name, found := strings.Cut(line, "Function "); found && strings.HasSuffix(name, ":") {
		j := p.jobAt(prefix)
		j.dumped = Function{Name: strings.TrimSuffix(name, ":"), Arch: j.arch, Output: j.output, Line: p.line}
	} else if prefix, number, found := strings.Cut(line, "arch = sm_"); found {
		p.jobAt(prefix).arch = "sm_" + strings.TrimRight(number, " |")
	} else if member, found := strings.CutPrefix(line, "member "); found && strings.HasSuffix(member, ":") {
		p.jobAt("").output = strings.TrimSuffix(member, ":")
	} else {
		return false
	}
	return true
}

func (p *parser) readDumpedFigures(j *job, text string) {
	f := j.dumped
	j.dumped = Function{}
	if f.Line == 0 {
		f = Function{Name: unnamed, Arch: j.arch, Output: j.output, Line: p.line}
	}
	p.readPairs(&f, text)
	f.UsageLine = p.line
	if p.dumpMarksKernels && !strings.Contains(text, "CONSTANT[0]") {
		p.log.Functions = append(p.log.Functions, f)
		return
	}
	// From sm_90 on a linked kernel's figure includes the driver's reserve, which ptxas leaves out.
	if sm, _ := sum(strings.Trim(f.Arch, "sm_af")); sm >= 90 && value(f.Shared) >= reservedBytes {
		f.Fields = append(f.Fields, Field{reservedField, "1024 bytes", p.line})
	}
	p.addKernel(j, f)
}

const (
	reservedField = "shared memory that is the driver's"
	reservedBytes = 1024
)

func (p *parser) readPairs(f *Function, text string) {
	for pair := range strings.FieldsSeq(text) {
		if name, value, found := strings.Cut(pair, ":"); found {
			p.setFigure(f, name, value)
		}
	}
}
