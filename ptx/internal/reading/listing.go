package reading

import "strings"

// Functions lists, in source order, the functions with a body that ref leaves open: the one that it
// names, or with no name all those of its module, or of every module.
func (d *Document) Functions(ref Ref) ([]Ref, error) {
	var refs []Ref
	_, named, err := d.Find(ref)
	if err != nil {
		return nil, err
	}
	for i, module := range d.Modules {
		for _, f := range module.Functions {
			if f == named || f.HasBody && ref.Name == "" && (ref.Module == 0 || ref.Module == i+1) {
				refs = append(refs, Ref{Module: i + 1, Name: f.Name})
			}
		}
	}
	return refs, nil
}

// LineCount returns the number of the last line.
func (d *Document) LineCount() int { return d.Source.Line(int32(len(d.Source.Clean))) }

// Lines returns the lines of the input without their wrapping. Line n, as everything here counts them, is at n-1.
func (d *Document) Lines() []string {
	text := d.Source
	lines := make([]string, d.LineCount())
	at := int32(0)
	for line := range strings.Lines(text.Clean) {
		// The last character decides, as the first may be the end of a margin that was set aside.
		content := strings.TrimRight(line, "\r\n")
		if n := text.Line(at+int32(max(len(content)-1, 0))) - 1; lines[n] == "" {
			lines[n] = content
		} else {
			lines[n] += " " + content
		}
		at += int32(len(line))
	}
	return lines
}
