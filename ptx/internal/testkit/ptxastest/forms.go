package ptxastest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// Header is the oldest version and target that the table says will do.
type Header struct {
	Version  syntax.Version
	Arch     isa.Arch
	samplers bool // apart from textures
}

// Kernel puts each instruction on a line of its own, and returns the line of the first.
func (h Header) Kernel(instructions []string) (string, int) {
	text := fmt.Sprintf(".version %s\n.target %s\n", h.Version, h.Arch)
	if h.samplers {
		text = strings.TrimSpace(text) + ", texmode_independent\n.global .samplerref sampler;\n"
	} else if h.Version >= 23 {
		text += ".address_size 64\n"
	}
	if h.Version >= 15 {
		text += ".global .texref texture; .global .surfref surface;\n"
	} else {
		text += ".tex .u32 texture;\n"
	}
	text += ".func f { ret; }\n.entry k {\n.reg .pred p; .reg .b8 b8; .reg .b16 b16; .reg .b32 b32; .reg .b64 b64;\nlabel:\n"
	if h.Version >= 83 && h.Arch.SM >= 70 {
		text += ".reg .b128 b128;\n"
	}
	if h.Version >= 60 && h.Arch.SM >= 30 {
		text += "labels: .branchtargets label;\n"
	}
	return text + strings.Join(instructions, ";\n") + ";\n}\n", strings.Count(text, "\n") + 1
}

func headerFor(s isa.Signature) Header {
	h := Header{Version: 14, Arch: isa.Arch{SM: 13}}
	if removed := s.Form.Removed.Version; removed != 0 {
		h.Version = min(h.Version, removed-1)
	}
	for _, feature := range s.Features {
		h.Version = max(h.Version, feature.Version)
		if !feature.RunsOn(h.Arch) {
			h.Arch = feature.Archs[0]
			if h.Arch.Suffix == "f" {
				h.Arch.Suffix = "a"
			}
		}
	}
	// Generic addresses came with PTX 2.0 and sm_20.
	if slices.ContainsFunc(s.Operands, func(o isa.Operand) bool { return o.Shape == isa.Address }) && h.Arch.SM < 20 {
		h.Arch.SM = 20
	}
	h.Version = max(h.Version, h.Arch.FirstVersion())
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

// Sample is one instruction written from a form of the table.
type Sample struct {
	isa.Signature
	Header         Header
	Mnemonic, Text string
}

// Samples writes every form, with every choice of each modifier and of the optional operands.
func Samples(t testing.TB) (samples []Sample) {
	t.Helper()
	for _, family := range isa.Families() {
		for _, e := range family.Entries {
			if len(e.Forms()) == 0 {
				t.Errorf("%s has no form", e.Name)
			}
			for _, form := range e.Forms() {
				samples = append(samples, samplesOf(t, form)...)
			}
		}
	}
	return samples
}

func samplesOf(t testing.TB, form *isa.Form) (samples []Sample) {
	for _, mnemonic := range mnemonicsOf(form) {
		own := slices.DeleteFunc(slices.Clone(isa.Match(syntax.NewMnemonic(mnemonic))), func(s isa.Signature) bool { return s.Form != form })
		if len(own) == 0 {
			t.Errorf("%s does not match the form that it was written from", mnemonic)
		}
		for _, s := range own {
			h := headerFor(s)
			h.samplers = strings.Contains(mnemonic, "force_unnormalized_coords")
			samples = append(samples, Sample{s, h, mnemonic, instructionText(mnemonic, s)})
		}
	}
	return samples
}
