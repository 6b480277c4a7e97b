package explain

import (
	"slices"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/isa"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// directiveChapters lists the directives under the part of the manual whose name starts their anchors.
var directiveChapters = map[string][]string{
	"ptx-module":          {"version", "target", "address_size"},
	"kernel-and-function": {"entry", "func", "alias"},
	"control-flow":        {"branchtargets", "calltargets", "callprototype"},
	"performance-tuning":  {"maxnreg", "maxntid", "reqntid", "minnctapersm", "maxnctapersm", "noreturn", "pragma", "abi_preserve", "abi_preserve_control"},
	"debugging":           {"section", "file", "loc"},
	"cluster-dimension":   {"reqnctapercluster", "explicitcluster", "maxclusterrank"},
	"miscellaneous":       {"blocksareclusters"},
}

// DirectiveManual returns the address of a directive's section in NVIDIA's manual.
func DirectiveManual(name string) string {
	for chapter, members := range directiveChapters {
		if slices.Contains(members, name) {
			return isa.Manual + "#" + chapter + "-directives-" + strings.ReplaceAll(name, "_", "-")
		}
	}
	return isa.Manual + "#directives"
}

var spaceAnchors = map[syntax.Space]string{
	syntax.RegSpace: "register", syntax.Local: "local", syntax.Shared: "shared", syntax.Global: "global", syntax.Const: "constant", syntax.Param: "parameter",
}

func spaceManual(space syntax.Space) string {
	if name := spaceAnchors[space]; name != "" {
		return isa.Manual + "#" + name + "-state-space"
	}
	return isa.Manual + "#state-spaces"
}

// specialManual links a register that CUDA has a name for to its own section, and the others to their chapter.
func specialManual(name string) string {
	if specials[name].cuda == "" || name == "WARP_SZ" {
		return isa.Manual + "#special-registers"
	}
	return isa.Manual + "#special-registers-" + strings.ReplaceAll(name[1:], "_", "-")
}
