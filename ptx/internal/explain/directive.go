package explain

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// directives are phrases in which <0>, <1> … are arguments, <all> is all of them and <shape> their product.
var directives = map[string]string{
	"version":              "the module is written in this version of PTX; an older driver cannot load it",
	"target":               "the module needs a GPU with the features of <0>",
	"address_size":         "addresses have <0> bits",
	"file":                 "source file <0> is <1>, for the .loc lines that refer to it",
	"loc":                  "the instructions that follow come from line <1> of source file <0>",
	"section":              "data for debuggers and profilers, which has no effect on the code",
	"@@":                   "data for debuggers in the form of old compilers, which has no effect on the code",
	"#":                    "a note of the C preprocessor on which file and line the next text came from",
	"pragma":               "a hint to ptxas: <all>",
	"alias":                "<0> is another name for the function <1>",
	"branchtargets":        "the labels that an indexed jump chooses from: <all>",
	"calltargets":          "the functions that an indirect call may reach: <all>",
	"callprototype":        "the parameters and results of an indirect call",
	"maxnreg":              "use at most <0> registers per thread, spilling to local memory if need be",
	"maxntid":              "a block has at most <shape> threads, which lets ptxas budget registers (__launch_bounds__)",
	"reqntid":              "a block has exactly <shape> threads; any other launch fails",
	"minnctapersm":         "keep registers few enough for <0> blocks to share a multiprocessor (__launch_bounds__)",
	"maxnctapersm":         "an old spelling of .minnctapersm: aim for <0> blocks on a multiprocessor",
	"reqnctapercluster":    "a cluster has exactly <shape> blocks (__cluster_dims__)",
	"explicitcluster":      "the launch must give a cluster size",
	"maxclusterrank":       "a cluster has at most <0> blocks",
	"blocksareclusters":    "the launch's grid counts clusters rather than blocks",
	"noreturn":             "this function never returns to its caller",
	"abi_preserve":         "a call to this function leaves <0> of the caller's data registers untouched",
	"abi_preserve_control": "a call to this function leaves <0> of the caller's control registers untouched",
	"attribute":            "a property for the linker and driver: <all>",
}

var pragmas = map[string]string{
	"nounroll":             "do not unroll the loop that this heads (#pragma unroll 1); outside a body, any loop",
	"enable_smem_spilling": "registers that do not fit may be spilled to shared memory",
	"used_bytes_mask":      "only some bytes of the next load are used",
	"frequency":            "an estimate of how often this block runs",
}

// Directive explains a directive, or returns "" for one that it does not know.
func Directive(d *syntax.Directive) string {
	args := make([]string, len(d.Args))
	for i := range d.Args {
		args[i] = Operand(&d.Args[i], syntax.NoType, nil)
	}
	if d.Name == "pragma" && len(d.Args) == 1 {
		if word, _, _ := strings.Cut(d.Args[0].Name, " "); pragmas[word] != "" {
			return pragmas[word]
		}
	}
	padded := append(args[:len(args):len(args)], "?", "?")
	return strings.NewReplacer("<0>", padded[0], "<1>", padded[1], "<all>", operandList(d.Args, syntax.NoType, nil),
		"<shape>", strings.Join(args, "×")).Replace(directives[d.Name])
}

var linkages = map[string]string{
	"visible": "other modules and the host can refer to it",
	"extern":  "it is defined in another module",
	"weak":    "another module's definition takes its place, if there is one",
	"common":  "modules that declare it share one copy",
}

var lifetimes = [...]string{
	syntax.Local:  "private to each thread, but as slow as global memory when it misses the cache",
	syntax.Shared: "one copy for each block, on the chip (__shared__)",
	syntax.Global: "one copy for the whole GPU (__device__)",
	syntax.Const:  "read-only, and fastest when a whole warp reads the same address (__constant__)",
	syntax.Param:  "passed to or from a kernel or function",
	syntax.Tex:    "bound to a texture by the host",
}

// Variable explains a declaration in any state space.
func Variable(v *syntax.Variable) Words {
	words := Words{Manual: spaceManual(v.Space)}
	noun, _ := typeNoun(v.Type)
	switch {
	case v.IsRange:
		words.Text = fmt.Sprintf("%d virtual registers, %s0 to %s%d, for %s; ptxas maps those in use to real ones", v.Range, v.Name, v.Name, v.Range-1, values(v.Type))
	case v.Space == syntax.RegSpace:
		words.Text = fmt.Sprintf("%s is a virtual register for %s", v.Name, oneValue(v.Type, v.Vector))
	case len(v.Dims) > 0 && v.Size() == 0 && v.Space == syntax.Shared:
		words.Text = v.Name + " is the dynamic shared memory, whose size the launch gives"
	case len(v.Dims) > 0 && v.Size() == 0:
		words.Text = v.Name + " is an array of unstated size in " + spaceWords[v.Space]
	case v.Pointer:
		words.Text = fmt.Sprintf("%s is a %d-bit %s", v.Name, v.Type.Bits(), Pointer(v))
	case len(v.Dims) > 0 && v.ElementSize() <= 1:
		words.Text = fmt.Sprintf("%s is %d bytes of %s", v.Name, v.Size(), spaceWords[v.Space])
	case len(v.Dims) > 0:
		words.Text = fmt.Sprintf("%s is an array of %d %ss (%d bytes) in %s", v.Name, v.Size()/int64(v.Type.Bytes()), noun, v.Size(), spaceWords[v.Space])
	default:
		words.Text = fmt.Sprintf("%s is %s in %s", v.Name, oneValue(v.Type, v.Vector), spaceWords[v.Space])
	}
	if initial := InitialValue(v); initial != "" {
		words.Text += ", holding " + initial
	}
	words.Add("."+v.Space.String(), lifetimes[v.Space])
	if v.Space != syntax.Shared {
		words.Add("."+v.Linkage, linkages[v.Linkage])
	}
	if v.Align > 0 {
		words.Add(".align", fmt.Sprintf("its address is a multiple of %d", v.Align))
	}
	return words
}

// Pointer says what a parameter with .ptr points to.
func Pointer(v *syntax.Variable) string {
	return "pointer to " + spaceWords[v.PointerSpace] + when(v.PointerAlign > 1, fmt.Sprintf(", aligned to %d bytes", v.PointerAlign))
}

// InitialValue decodes an initialiser that is hard to read as written: a string's bytes, or a float's bits.
func InitialValue(v *syntax.Variable) string {
	if text, spelled := Text(v); spelled {
		return strconv.Quote(text)
	}
	if v.Init != nil && (v.Init.Kind == syntax.Float32 || v.Init.Kind == syntax.Float64) {
		return Literal(v.Init, v.Type)
	}
	return ""
}

// Function explains a kernel's or function's heading.
func Function(f *syntax.Function) Words {
	words := Words{Manual: DirectiveManual("func")}
	switch {
	case f.Entry:
		words.Manual = DirectiveManual("entry")
		words.Text = "a kernel (__global__): the host launches it on a grid of threads"
	case f.HasBody:
		words.Text = "a device function (__device__) that the compiler kept as a separate body"
	default:
		words.Text = "announces a device function whose body is further down or in another module"
	}
	words.Add("."+f.Linkage, linkages[f.Linkage])
	for _, d := range f.Directives {
		words.Add("."+d.Name, Directive(d))
	}
	return words
}

// Add appends a detail, unless it has no text.
func (w *Words) Add(term, text string) {
	if text != "" {
		w.Details = append(w.Details, Detail{Term: term, Text: text})
	}
}
