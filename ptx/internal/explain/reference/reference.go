// Package reference turns the instruction table into pages to read, with an example for each family.
package reference

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/format"
	"github.com/warpglass/warpglass/ptx/internal/front/isa"
)

// Family is a group of instructions with a kernel that shows some of them.
type Family struct {
	ID           string        `json:"id"`
	Title        string        `json:"title"`
	Example      string        `json:"example"`
	Instructions []Instruction `json:"instructions"`
}

// Instruction is one entry of the table.
type Instruction struct {
	Name       string   `json:"name"`
	Summary    string   `json:"summary"`
	URL        string   `json:"url"`
	Properties []string `json:"properties"`
	Forms      []Form   `json:"forms"`
}

// Form is one way to write an instruction.
type Form struct {
	Syntax string   `json:"syntax"` // {…} is optional, and a|b a choice
	Since  string   `json:"since"`
	Later  []string `json:"later"` // the modifiers that came later, by what they need
}

// Select returns the families with the wanted instructions, those of that very name first.
func Select(name string, wanted func(*isa.Entry) bool) (families []Family) {
	for _, family := range isa.Families() {
		var found []Instruction
		for _, e := range family.Entries {
			if wanted(e) {
				found = append(found, describe(e))
			}
		}
		if found != nil {
			slices.SortStableFunc(found, func(a, b Instruction) int { return rank(a, name) - rank(b, name) })
			families = append(families, Family{family.ID, family.Title, Example(family.ID), found})
		}
	}
	slices.SortStableFunc(families, func(a, b Family) int { return rank(a.Instructions[0], name) - rank(b.Instructions[0], name) })
	return families
}

func rank(in Instruction, query string) int {
	switch {
	case in.Name == query:
		return 0
	case strings.HasPrefix(in.Name, query) || strings.HasPrefix(query, in.Name+"."):
		return 1
	}
	return 2
}

var properties = []struct {
	flags isa.Flags
	words string
}{
	{isa.EndsBlock | isa.Calls, "changes the flow"}, {isa.ReadsMemory, "reads memory"}, {isa.WritesMemory, "writes memory"},
	{isa.Atomic, "atomic"}, {isa.WarpWide, "warp-wide"}, {isa.Barrier, "barrier"}, {isa.Waits, "may wait"},
	{isa.Async, "asynchronous"}, {isa.Approximate, "approximate"}, {isa.Deprecated, "deprecated"},
}

func describe(e *isa.Entry) Instruction {
	in := Instruction{Name: e.Name, Summary: e.Summary, URL: e.URL(), Properties: []string{}}
	for _, property := range properties {
		if e.Has(property.flags) {
			in.Properties = append(in.Properties, property.words)
		}
	}
	for _, form := range e.Forms() {
		if !form.Unlisted {
			in.Forms = append(in.Forms, Form{form.String(), since(form), laterModifiers(form)})
		}
	}
	return in
}

func needText(need isa.Need) string {
	text := "PTX " + max(need.Version, 10).String()
	if len(need.Archs) > 0 {
		text += ", " + strings.TrimSuffix(need.Targets(), " or later")
	}
	return text
}

func since(form *isa.Form) string {
	if form.Removed.Version == 0 {
		return needText(form.Need)
	}
	return needText(form.Need) + "; gone from " + needText(form.Removed)
}

func laterModifiers(form *isa.Form) []string {
	var needs []string
	names := map[string]string{}
	for _, slot := range form.Slots {
		for _, choice := range slot.Choices {
			own := choice.Need
			if own.Version <= form.Need.Version && (own.Archs == nil || form.Need.Archs != nil && own.RunsOn(form.Need.Archs[0])) {
				continue
			}
			own.Version = max(own.Version, form.Need.Version)
			need := needText(own)
			if names[need] == "" {
				needs = append(needs, need)
			}
			names[need] += " ." + choice.Name
		}
	}
	later := make([]string, len(needs))
	for i, need := range needs {
		later[i] = names[need][1:] + ": " + need
	}
	return later
}

//go:embed examples/*.ptx
var examples embed.FS

const frame = `%s
.address_size 64

.visible .entry %s(
    .param .u64 out%s
)
%s
{
    .reg .b32 %%lane, %%result, %%block, %%threads;
    .reg .b64 %%slot, %%base;

    mov.u32 %%lane, %%tid.x;

%s
    // out[blockIdx.x * blockDim.x + threadIdx.x] = result
    ld.param.u64       %%base, [out];
    cvta.to.global.u64 %%base, %%base;
    mov.u32            %%block, %%ctaid.x;
    mov.u32            %%threads, %%ntid.x;
    mad.lo.u32         %%block, %%block, %%threads, %%lane;
    mad.wide.u32       %%slot, %%block, 4, %%base;
    st.global.b32      [%%slot], %%result;
    ret;
}
`

// Example returns a whole module for a family. Its file holds, with an empty line after each of the first two:
// the comment and header; the block's size and any more parameters; and the code that makes %result from %lane.
func Example(family string) string {
	text, _ := examples.ReadFile("examples/" + family + ".ptx")
	head, rest, _ := strings.Cut(string(text), "\n\n")
	kernel, body, _ := strings.Cut(rest, "\n\n")
	block, params, _ := strings.Cut(kernel, "\n")
	if params != "" {
		params = ",\n    " + params
	}
	return format.Text(fmt.Sprintf(frame, head, family+"_example", params, block, body))
}
