package views

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/warpglass/warpglass/ptx/internal/buildlog"
)

// AppendJSON writes the same value as json.Marshal. Under WebAssembly that takes as long for a large build's rows as reading its log does.
func (v logView) AppendJSON(out []byte) ([]byte, error) {
	const usualRow = 200
	rows := v.Rows
	v.Rows = nil
	rest, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	out = append(slices.Grow(out, usualRow*len(rows)+len(rest)), `{"rows":[`...)
	for i, row := range rows {
		if i > 0 {
			out = append(out, ',')
		}
		out = row.appendJSON(out)
	}
	return append(append(out, ']'), rest[len(`{"rows":null`):]...), nil
}

func (r logRow) appendJSON(out []byte) []byte {
	o := object(appendString(append(out, `{"name":`...), r.Name))
	o = o.text("demangled", r.Demangled).text("short", r.Short).text("arch", r.Arch).text("output", r.Output)
	o = o.figure("registers", r.Registers).figure("stackFrame", r.StackFrame).figure("spillStores", r.SpillStores).figure("spillLoads", r.SpillLoads)
	o = o.figure("totalStack", r.TotalStack).figure("shared", r.Shared).figure("barriers", r.Barriers).fields(r.Fields)
	o = o.figure("line", &r.Line).line("frameLine", r.FrameLine).line("usageLine", r.UsageLine)
	if r.Uncertain {
		o = append(o.key("uncertain"), "true"...)
	}
	return append(o.figure("kernel", &r.Kernel), '}')
}

// object is JSON that ends in one which has a member already. Its methods leave out what is absent.
type object []byte

func (o object) key(name string) object { return append(append(append(o, `,"`...), name...), `":`...) }

func (o object) text(name, value string) object {
	if value == "" {
		return o
	}
	return appendString(o.key(name), value)
}

func (o object) figure(name string, value *int) object {
	if value == nil {
		return o
	}
	return strconv.AppendInt(o.key(name), int64(*value), 10)
}

func (o object) line(name string, number int) object {
	if number == 0 {
		return o
	}
	return o.figure(name, &number)
}

func (o object) fields(list []buildlog.Field) object {
	if len(list) == 0 {
		return o
	}
	o = append(o.key("fields"), '[')
	for _, f := range list {
		o = appendString(append(o, `{"name":`...), f.Name)
		o = append(object(appendString(o.key("value"), f.Value)).figure("line", &f.Line), "},"...)
	}
	o[len(o)-1] = ']'
	return o
}

func appendString(out []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(text) // a string always can be
			return append(out, quoted...)
		}
	}
	return append(append(append(out, '"'), text...), '"')
}
