package buildlog

import (
	"strconv"
	"strings"
)

// eachField visits the parts of a list such as "Used 10 registers, 32+16 bytes smem, 2 textures".
// A part with no number comes whole, as a name with no value.
func eachField(text string, visit func(name, value string)) {
	for part := range strings.SplitSeq(text, ",") {
		part = strings.TrimSpace(part)
		amount := strings.TrimPrefix(strings.TrimPrefix(part, "Used "), "used ")
		number, name, _ := strings.Cut(amount, " ")
		switch {
		case part == "":
		case name == "" || !isDigit(amount[0]):
			name, value, _ := strings.Cut(part, "=")
			visit(strings.TrimSpace(name), strings.TrimSpace(value))
		case strings.HasPrefix(name, "bytes "):
			visit(name[len("bytes "):], amount[:len(number)+len(" bytes")])
		default:
			visit(name, number)
		}
	}
}

// readFigures stores a list of figures in a function.
func (p *parser) readFigures(f *Function, text string) {
	eachField(text, func(name, value string) { p.setFigure(f, name, value) })
}

func (p *parser) setFigure(f *Function, name, value string) {
	figure := figureNamed(f, name)
	n, isNumber := sum(strings.TrimSuffix(value, " bytes"))
	if figure == nil || !isNumber {
		f.Fields = append(f.Fields, Field{name, value, p.line})
		return
	}
	if old := *figure; old != nil && *old != n {
		f.Fields = append(f.Fields, Field{name + " before linking", strconv.Itoa(*old), f.UsageLine})
	}
	if len(p.numbers) == cap(p.numbers) {
		p.numbers = make([]int, 0, 256)
	}
	p.numbers = append(p.numbers, n)
	*figure = &p.numbers[len(p.numbers)-1]
}

func figureNamed(f *Function, name string) **int {
	// A sentence or a string may go on after the last figure.
	for name != "" && strings.IndexByte("\"'`.\\", name[len(name)-1]) >= 0 {
		name = name[:len(name)-1]
	}
	switch name {
	case "registers", "register", "REG":
		return &f.Registers
	case "stack frame":
		return &f.StackFrame
	case "spill stores":
		return &f.SpillStores
	case "spill loads":
		return &f.SpillLoads
	case "cumulative stack size", "stack", "STACK":
		return &f.TotalStack
	case "smem", "SHARED":
		return &f.Shared
	case "barriers", "barrier":
		return &f.Barriers
	}
	return nil
}

// sum reads "48", or "32+16" as old assemblers wrote a kernel's own bytes and the system's.
func sum(text string) (int, bool) {
	total := 0
	for term := range strings.SplitSeq(text, "+") {
		n, err := strconv.ParseUint(term, 10, 40)
		if err != nil {
			return 0, false
		}
		total += int(n)
	}
	return total, true
}

// readEntry reads "'NAME' for 'ARCH'".
func readEntry(text string) (name, arch string) {
	name, arch, _ = cutLast(text, " for ")
	arch = strings.TrimLeft(arch, quotes)
	if end := strings.IndexAny(arch, quotes); end >= 0 {
		arch = arch[:end]
	}
	return strings.Trim(name, quotes), arch
}

const quotes = "'\"` "
