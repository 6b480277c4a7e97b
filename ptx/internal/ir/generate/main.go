// Generate writes the constants of packages op and mod from the instruction table.
package main

import (
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

func main() {
	for path, text := range files() {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// files returns the generated sources by their path from package ir.
func files() map[string]string {
	shape := regexp.MustCompile(`^m\d+n\d+`)
	opcodes, modifiers := isa.Opcodes(), []string{}
	for _, opcode := range isa.Opcodes() {
		for _, e := range isa.Entries(opcode) {
			opcodes = append(opcodes, e.DecodesAs)
		}
		for _, name := range isa.Modifiers(opcode) {
			if syntax.TypeNamed(name) == syntax.NoType && !shape.MatchString(name) {
				modifiers = append(modifiers, name)
			}
		}
	}
	return map[string]string{
		"op/codes.go":      constants("op", "Unknown Code", opcodes),
		"mod/modifiers.go": constants("mod", "None Modifier", modifiers),
	}
}

func constants(pkg, first string, names []string) string {
	slices.Sort(names)
	names = slices.Compact(names)
	var text strings.Builder
	fmt.Fprintf(&text, "// Code generated from the instruction table by \"go generate\". DO NOT EDIT.\n\npackage %s\n\nconst (\n\t%s = iota\n", pkg, first)
	for _, name := range names {
		fmt.Fprintf(&text, "\t%s\n", identifier(name))
	}
	fmt.Fprintf(&text, ")\n\nconst sortedNames = %q\n", " "+strings.Join(names, " "))
	return text.String()
}

// identifier turns "shared::cta" into SharedCta, "2d" into Dim2d and "16x64b" into Size16x64b.
func identifier(name string) (id string) {
	if name[0] <= '9' && name[1] == 'd' {
		return "Dim" + name
	} else if name[0] <= '9' {
		return "Size" + name
	}
	for _, word := range strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("._:", r) }) {
		id += strings.ToUpper(word[:1]) + word[1:]
	}
	return id
}
