package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/isa"
	"github.com/warpglass/warpglass/ptx/internal/ptxastest"
	"github.com/warpglass/warpglass/ptx/internal/syntax"
)

// header is the oldest version and target that the table says will do.
type header struct {
	version  syntax.Version
	arch     isa.Arch
	samplers bool // apart from textures
}

// kernel puts each instruction on a line of its own, and returns the line of the first.
func (h header) kernel(instructions []string) (string, int) {
	text := fmt.Sprintf(".version %s\n.target %s\n", h.version, h.arch)
	if h.samplers {
		text = strings.TrimSpace(text) + ", texmode_independent\n.global .samplerref sampler;\n"
	} else if h.version >= 23 {
		text += ".address_size 64\n"
	}
	if h.version >= 15 {
		text += ".global .texref texture; .global .surfref surface;\n"
	} else {
		text += ".tex .u32 texture;\n"
	}
	text += ".func f { ret; }\n.entry k {\n.reg .pred p; .reg .b8 b8; .reg .b16 b16; .reg .b32 b32; .reg .b64 b64;\nlabel:\n"
	if h.version >= 83 && h.arch.SM >= 70 {
		text += ".reg .b128 b128;\n"
	}
	if h.version >= 60 && h.arch.SM >= 30 {
		text += "labels: .branchtargets label;\n"
	}
	return text + strings.Join(instructions, ";\n") + ";\n}\n", strings.Count(text, "\n") + 1
}

func headerFor(s isa.Signature) header {
	h := header{version: 14, arch: isa.Arch{SM: 13}}
	if removed := s.Form.Removed.Version; removed != 0 {
		h.version = min(h.version, removed-1)
	}
	for _, feature := range s.Features {
		h.version = max(h.version, feature.Version)
		if !feature.RunsOn(h.arch) {
			if h.arch = feature.Archs[0]; h.arch.Suffix == "f" {
				h.arch.Suffix = "a"
			}
		}
	}
	// Generic addresses came with PTX 2.0 and sm_20.
	if slices.ContainsFunc(s.Operands, func(o isa.Operand) bool { return o.Shape == isa.Address }) && h.arch.SM < 20 {
		h.arch.SM = 20
	}
	h.version = max(h.version, h.arch.FirstVersion())
	return h
}

// mnemonicsOf writes a form with its first choices, and again with each other choice in turn.
func mnemonicsOf(f *isa.Form) []string {
	op, _, _ := strings.Cut(f.Entry.Name, ".")
	write := func(varied int, name string) string {
		text := op
		for i, slot := range f.Slots {
			if i == varied {
				text += "." + name
			} else if !slot.Optional || slot.Tied && varied == i-1 || varied == i+1 && f.Slots[varied].Tied {
				text += "." + slot.Choices[0].Name
			}
		}
		return text
	}
	all := []string{write(-1, "")}
	for i, slot := range f.Slots {
		for _, choice := range slot.Choices {
			if text := write(i, choice.Name); text != all[0] {
				all = append(all, text)
			}
		}
	}
	return all
}

func operandText(o isa.Operand, isTensorMemory bool) string {
	handle := map[string]string{"texture": "texture", "sampler": "texture", "surface": "surface"}
	switch {
	case o.Name == "":
		return "_"
	case o.Shape == isa.Address && handle[o.Name] != "":
		return "[" + handle[o.Name] + "]"
	case o.Shape == isa.Address && isTensorMemory:
		return "[b32]"
	case o.Shape == isa.Address:
		return "[b64]"
	case o.Shape == isa.Label:
		return "label"
	case o.Shape == isa.LabelList:
		return "labels"
	case o.Leeway.Has(isa.OnlyConstant) && o.Values != nil:
		return fmt.Sprint(o.Values[0].Low)
	case o.Leeway.Has(isa.OnlyConstant):
		return "1"
	}
	text := "p"
	if o.Types[0] != syntax.Pred {
		text = fmt.Sprint("b", o.Types[0].Bits())
	}
	if o.Selector != nil {
		text += "." + o.Selector.Choices[0].Name
	}
	if o.Count == 3 && o.Leeway.Has(isa.MayBePadded) {
		o.Count = 4
	}
	if o.Count > 0 && !o.Leeway.Has(isa.MayLackBraces) && o.Name != "level" {
		text = "{" + strings.Repeat(text+", ", o.Count-1) + text + "}"
	}
	switch {
	case o.Leeway.Has(isa.MustPair):
		return text + "|p"
	case o.Shape == isa.Tuple && o.Handle == "map":
		return "[b64, " + text + "]"
	case o.Shape == isa.Tuple:
		return "[" + o.Handle + ", " + text + "]"
	}
	return text
}

func instructionText(mnemonic string, s isa.Signature) string {
	if s.Form.Entry.Has(isa.Calls) {
		return mnemonic + " f"
	}
	var operands []string
	for _, o := range s.Operands {
		operands = append(operands, operandText(o, strings.HasPrefix(mnemonic, "tcgen05")))
	}
	// Two modifiers ask for a kind of address that the table does not tell apart.
	switch {
	case strings.Contains(mnemonic, "param::func"):
		return "{ .param .b64 local; " + mnemonic + " " + strings.Replace(strings.Join(operands, ", "), "[b64]", "[local]", 1) + "; } ret"
	case strings.Contains(mnemonic, "force_unnormalized_coords"):
		operands[1] = "[sampler]"
	}
	return mnemonic + " " + strings.Join(operands, ", ")
}

// eachSample calls visit for every form, with every choice of each modifier and of the optional operands.
func eachSample(t *testing.T, visit func(mnemonic string, s isa.Signature)) (forms int) {
	for _, family := range isa.Families() {
		for _, e := range family.Entries {
			if len(e.Forms()) == 0 {
				t.Errorf("%s has no form", e.Name)
			}
			for _, form := range e.Forms() {
				forms++
				for _, mnemonic := range mnemonicsOf(form) {
					own := slices.DeleteFunc(slices.Clone(isa.Match(syntax.NewMnemonic(mnemonic))), func(s isa.Signature) bool { return s.Form != form })
					if len(own) == 0 {
						t.Errorf("%s does not match the form that it was written from", mnemonic)
					}
					for _, s := range own {
						visit(mnemonic, s)
					}
				}
			}
		}
	}
	return forms
}

// checkEveryForm gives judge one kernel for each header, and fails on the lines that it returns.
func checkEveryForm(t *testing.T, judge func(text string) map[int]string) {
	batches, count := map[header][]string{}, 0
	forms := eachSample(t, func(mnemonic string, s isa.Signature) {
		h := headerFor(s)
		h.samplers = strings.Contains(mnemonic, "force_unnormalized_coords")
		batches[h] = append(batches[h], instructionText(mnemonic, s))
		count++
	})
	for h, instructions := range batches {
		text, _ := h.kernel(instructions)
		lines := strings.Split("\n"+text, "\n")
		for line, message := range judge(text) {
			t.Errorf("%s %s: %.120s: %s", h.version, h.arch, lines[line], message)
		}
	}
	t.Logf("%d forms, written as %d instructions under %d headers", forms, count, len(batches))
}

func TestEveryFormPassesTheChecker(t *testing.T) { checkEveryForm(t, errorsByLine) }

func TestPtxasAcceptsEveryForm(t *testing.T) {
	ptxas := ptxastest.New(t)
	checkEveryForm(t, func(text string) map[int]string {
		verdict := ptxas.Check(text)
		if !verdict.Accepted && len(verdict.Errors) == 0 {
			verdict.Errors[1] = verdict.Output
		}
		return verdict.Errors
	})
}
