package buildlog

import (
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/text/diagnostic"
)

// A job is the state of one stream of a parallel build. Its lines may still come from several
// assemblers at once, so it keeps lists of the functions that wait for figures.
type job struct {
	output, arch string
	// announced is set from make's announcement of a file until a tool speaks; mixed, once two overlap.
	announced, mixed bool
	needFrame        []place
	needUsage        []int
	// needArch are device functions that came before the first kernel, whose line names the architecture.
	needArch []int
	// numbered is set for MSBuild's and BuildKit's jobs, whose prefix can be nothing else.
	numbered bool
	started  bool
	// current is the kernel that device functions belong to, or -1.
	current int
	// framed counts from 1 in the log's functions without a kernel: the one that got the last frame, if any.
	framed int
	// dumped is the function that cuobjdump named last.
	dumped Function
}

// A place finds a function in the growing log: function is -1 for the kernel itself, kernel -1 for no kernel.
type place struct{ kernel, function int }

// maxWaiting bounds the lists of a job. No build mixes more assemblers than this.
const maxWaiting = 256

// maxHeld bounds a record that is put together from several lines.
const maxHeld = 4096

// maxPrefix is how far into a line the name of a job is looked for.
const maxPrefix = 200

type parser struct {
	text    string
	log     *Log
	line    int
	jobs    map[string]*job
	last    *job
	numbers []int
	// unlinked finds, by name, the kernels up to indexed that no linker has reported on yet.
	unlinked map[string][]int
	indexed  int
	// entries counts the lines that start a kernel.
	entries int
	// complete says that every kernel has its line of usage; it is nil until that matters.
	complete *bool
	// dumpMarksKernels says that cuobjdump shows constant bank 0, which only kernels have.
	dumpMarksKernels bool
	explainer        explainer
}

// Parse is Read without the occupancy, for a caller that will call SetBlock.
func Parse(text string) *Log {
	p := &parser{
		text: text, log: &Log{Messages: []Message{}}, entries: strings.Count(text, entryWords), jobs: map[string]*job{},
		unlinked: map[string][]int{}, dumpMarksKernels: strings.Contains(text, "CONSTANT[0]"),
	}
	p.log.Kernels = make([]Kernel, 0, min(p.entries, len(text)/200))
	var held record // one that is cut short, and waits for its next line
	lastLine := ""
	for number, line := range unwrapped(text) {
		r, found := findRecord(line)
		if held.text != "" && !found && !isFailure(line) {
			r, found, number = held, true, p.line
			r.text += " " + strings.TrimLeft(line, "> \t")
		} else if held.text != "" {
			p.readRecord(held)
		}
		p.line, held, lastLine = number, record{}, line
		switch {
		case !found:
			p.readOther(line)
		case isCutShort(r.text) && len(r.text) < maxHeld:
			held = r
		default:
			p.readRecord(r)
		}
	}
	if held.text != "" {
		p.readRecord(held)
	}
	awaitsFrame := strings.Contains(lastLine, propertiesWords) && !isFigures(lastLine) && gives(p.log, spills)
	if held.text != "" || awaitsFrame || endsMidRecord(lastLine) {
		p.log.cutAt = p.line
	}
	p.findUnfinished()
	p.addWarnedSpills()
	return p.log
}

// findUnfinished notes a report that ptxas began and did not end, unless a filter took out all such ends.
func (p *parser) findUnfinished() {
	unfiltered := len(p.log.Modules) > 0 || gives(p.log, registers)
	for _, k := range p.log.Kernels {
		if k.Registers == nil && (unfiltered || k.FrameLine == 0) {
			p.log.cutAt = max(k.Line, k.FrameLine)
		}
	}
	for _, j := range p.jobs {
		if !strings.Contains(j.dumped.Name, " ") {
			p.log.cutAt = max(p.log.cutAt, j.dumped.Line)
		}
	}
}

// addWarnedSpills takes the figures in warnings of spills for functions that the log has no other
// figures for. Without -v, as in XLA's logs, there are no others.
func (p *parser) addWarnedSpills() {
	var framed map[string]bool
	for _, m := range p.log.Messages {
		_, figures, _ := cutLast(m.Message, "', ")
		if m.Function == "" || !strings.Contains(figures, "spill stores") {
			continue
		}
		if framed == nil {
			framed = map[string]bool{}
			Each(p.log, func(f *Function, _ *Kernel) { framed[f.Name] = framed[f.Name] || f.FrameLine > 0 })
		}
		if !framed[m.Function] {
			f := Function{Name: m.Function, Arch: m.Arch, Output: m.Output, Line: m.Line, FrameLine: m.Line}
			p.line = m.Line
			p.readFigures(&f, figures)
			p.log.Functions = append(p.log.Functions, f)
		}
	}
}

func (p *parser) jobAt(prefix string) *job {
	name := jobOf(prefix[:min(len(prefix), maxPrefix)])
	j := p.jobs[name]
	if j == nil {
		j = &job{current: -1, numbered: strings.ContainsAny(name, ">#")}
		p.jobs[name] = j
	}
	return j
}

// jobFor returns the job of a record. Figures in a job that has had no function show that the
// prefix names no job, as with "[12]" for a line number, and so go on with the job before.
func (p *parser) jobFor(r record) *job {
	j := p.jobAt(r.prefix)
	if r.severity != diagnostic.Note {
		return j
	}
	if p.last == nil || j.numbered || j.started || strings.HasPrefix(r.text, entryWords) || strings.Contains(r.text, " bytes gmem") {
		p.last, j.started = j, true
	}
	return p.last
}

func (p *parser) at(where place) *Function {
	switch {
	case where.kernel < 0:
		return &p.log.Functions[where.function]
	case where.function < 0:
		return &p.log.Kernels[where.kernel].Function
	}
	return &p.log.Kernels[where.kernel].Functions[where.function]
}

func (p *parser) readRecord(r record) {
	j := p.jobFor(r)
	j.announced = j.announced && r.severity != diagnostic.Note
	switch {
	case r.severity != diagnostic.Note:
		p.addMessage(j, r)
	case strings.HasPrefix(r.text, entryWords):
		p.startKernel(j, r.text[len(entryWords):])
	case strings.HasPrefix(r.text, propertiesWords):
		p.readProperties(j, r)
	case isUsage(r.text):
		p.readUsage(j, r.text)
	case strings.Contains(r.text, " bytes stack frame"):
		p.readFrame(j, r.text)
	case strings.Contains(r.text, " bytes gmem"):
		p.startModule(j, r.text)
	case strings.HasPrefix(r.text, "Compile time"):
		if j.current >= 0 {
			p.readFigures(p.lastFunction(j), r.text)
		}
	case r.tool != "" && r.text != "":
		p.addMessage(j, r)
	}
}

func (p *parser) lastFunction(j *job) *Function {
	return p.at(place{j.current, len(p.log.Kernels[j.current].Functions) - 1})
}

func push[T any](list []T, item T) []T {
	if len(list) == maxWaiting {
		list = list[1:]
	}
	return append(list, item)
}

func (p *parser) addKernel(j *job, f Function) int {
	p.log.Kernels = append(p.log.Kernels, Kernel{Function: f})
	j.current = len(p.log.Kernels) - 1
	return j.current
}

func (p *parser) startKernel(j *job, text string) {
	name, arch := readEntry(text)
	for _, f := range j.needArch {
		p.log.Functions[f].Arch = arch
	}
	j.arch, j.needArch = arch, nil
	if len(j.needUsage) == 0 {
		j.needFrame = j.needFrame[:0] // their lines were filtered out
	}
	j.needUsage = push(j.needUsage, p.addKernel(j, Function{Name: name, Arch: arch, Output: j.output, Line: p.line}))
}

func (p *parser) startModule(j *job, text string) {
	module := Module{Output: j.output}
	eachField(text, func(name, value string) { module.Fields = append(module.Fields, Field{name, value, p.line}) })
	p.log.Modules = append(p.log.Modules, module)
	j.current, j.arch, j.needArch = -1, "", nil
}

func (p *parser) readProperties(j *job, r record) {
	name := strings.TrimSpace(r.text[len(propertiesWords):])
	if quoted, byLinker := strings.CutSuffix(name, "':"); byLinker {
		j.current = p.linkedKernel(j, strings.TrimPrefix(quoted, "'"), r)
		j.needUsage = push(j.needUsage, j.current)
		return
	}
	frame, hasFrame := findFigures(name)
	hasFrame = hasFrame && frame.prefix != ""
	if hasFrame {
		name = strings.TrimSpace(frame.prefix)
	}
	j.needFrame = push(j.needFrame, p.placeNamed(j, name))
	if hasFrame {
		p.readFrame(j, frame.text)
	}
}

// placeNamed finds the waiting kernel of a name, or else adds a device function.
func (p *parser) placeNamed(j *job, name string) place {
	for _, k := range slices.Backward(j.needUsage) {
		if kernel := &p.log.Kernels[k]; kernel.Name == name && kernel.FrameLine == 0 && !slices.Contains(j.needFrame, place{k, -1}) {
			return place{p.firstTwin(j, k), -1}
		}
	}
	f := Function{Name: name, Arch: j.arch, Output: j.output, Line: p.line}
	if j.current < 0 {
		j.needArch = append(j.needArch, len(p.log.Functions))
		p.log.Functions = append(p.log.Functions, f)
		return place{-1, len(p.log.Functions) - 1}
	}
	kernel := &p.log.Kernels[j.current]
	f.Arch = kernel.Arch
	kernel.Functions = append(kernel.Functions, f)
	return place{j.current, len(kernel.Functions) - 1}
}

// firstTwin picks among waiting kernels of one name, as when architectures are compiled side by side.
func (p *parser) firstTwin(j *job, last int) int {
	for _, k := range j.needUsage {
		kernel := &p.log.Kernels[k]
		if k != last && kernel.Name == p.log.Kernels[last].Name && kernel.FrameLine == 0 && !slices.Contains(j.needFrame, place{k, -1}) && p.isComplete() {
			kernel.Uncertain, p.log.Kernels[last].Uncertain = true, true
			return k
		}
	}
	return last
}

// linkedKernel returns the kernel that a linker reports on: the one that was assembled earlier in the log, or a new one.
func (p *parser) linkedKernel(j *job, name string, r record) int {
	for ; p.indexed < len(p.log.Kernels); p.indexed++ {
		kernel := &p.log.Kernels[p.indexed]
		p.unlinked[kernel.Name] = push(p.unlinked[kernel.Name], p.indexed)
	}
	for i, k := range slices.Backward(p.unlinked[name]) {
		if r.arch == "" || r.arch == p.log.Kernels[k].Arch {
			p.unlinked[name] = slices.Delete(p.unlinked[name], i, i+1)
			return k
		}
	}
	p.indexed++
	return p.addKernel(j, Function{Name: name, Arch: r.arch, Output: j.output, Line: p.line})
}

func (p *parser) readFrame(j *job, text string) {
	if len(j.needFrame) == 0 {
		// A filter such as grep may have dropped the line that names the function.
		where := place{j.current, -1}
		if j.current < 0 || !slices.Contains(j.needUsage, j.current) || p.log.Kernels[j.current].FrameLine > 0 {
			where = p.addUnnamed(j)
		}
		j.needFrame = append(j.needFrame, where)
	}
	if len(j.needFrame) > 1 {
		for _, where := range j.needFrame {
			p.at(where).Uncertain = true
		}
	}
	f := p.at(j.needFrame[0])
	j.framed = 0
	if j.needFrame[0].kernel < 0 {
		j.framed = j.needFrame[0].function + 1
	}
	j.needFrame = slices.Delete(j.needFrame, 0, 1)
	p.readFigures(f, text)
	f.FrameLine = p.line
}

const unnamed = "(unnamed)"

// addUnnamed adds a row for figures whose function the log does not name.
func (p *parser) addUnnamed(j *job) place {
	p.log.Functions = append(p.log.Functions, Function{Name: unnamed, Arch: j.arch, Output: j.output, Line: p.line})
	return place{-1, len(p.log.Functions) - 1}
}

func (p *parser) readUsage(j *job, text string) {
	where := place{-1, j.framed - 1}
	if len(j.needUsage) > 0 {
		i := p.nextUser(j)
		j.current = j.needUsage[i]
		j.needUsage = slices.Delete(j.needUsage, i, i+1)
		j.needFrame = slices.DeleteFunc(j.needFrame, func(where place) bool { return where.kernel == j.current })
		where = place{j.current, -1}
	} else if j.framed == 0 {
		where = p.addUnnamed(j)
	}
	f := p.at(where)
	p.readFigures(f, text)
	f.UsageLine, j.framed = p.line, 0
}

// nextUser picks the waiting kernel that a line of usage, which has no name, belongs to. One that
// has its frame comes before one that has not. Among equals it is the earliest, unless some kernel
// of the log never gets its line: then it is the latest, so that the gap does not shift all others.
func (p *parser) nextUser(j *job) int {
	frameLine := func(i int) int { return p.log.Kernels[j.needUsage[i]].FrameLine }
	best := 0
	for i := 1; i < len(j.needUsage); i++ {
		if framed := frameLine(i) > 0; framed != (frameLine(best) > 0) {
			if framed {
				best = i
			}
		} else if p.isComplete() == (frameLine(i) < frameLine(best)) {
			best = i
		}
	}
	for i, k := range j.needUsage {
		if i != best && (frameLine(i) > 0) == (frameLine(best) > 0) && (p.isComplete() || frameLine(i) > p.log.Kernels[j.needUsage[best]].Line) {
			p.log.Kernels[k].Uncertain, p.log.Kernels[j.needUsage[best]].Uncertain = true, true
		}
	}
	return best
}

func (p *parser) isComplete() bool {
	if p.complete == nil {
		p.complete = new(strings.Count(p.text, "Used ") >= p.entries)
	}
	return *p.complete
}

func (p *parser) addMessage(j *job, r record) {
	m := Message{
		Severity: r.severity, Line: p.line, Message: r.text, Tool: r.tool,
		Source: r.source, SourceLine: r.sourceLine, Arch: r.arch, Output: j.output,
	}
	p.explainer.explain(&m)
	p.log.Messages = append(p.log.Messages, m)
}

// readOther reads a line that is not the assembler's or the linker's.
func (p *parser) readOther(line string) {
	if p.readDump(line) {
		return
	}
	if m, found := findOther(line); found {
		m.Line = p.line
		p.log.OtherMessages = append(p.log.OtherMessages, m)
	}
	if prefix, file, byMake := findOutput(line); file != "" {
		j := p.jobAt(prefix)
		j.mixed = j.mixed || byMake && j.announced
		j.announced = j.announced || byMake
		j.output = file
		if j.mixed {
			j.output = ""
		}
	}
}
