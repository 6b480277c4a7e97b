package gpu

import (
	"context"

	"github.com/warpglass/warpglass/internal/toolkit"
	"github.com/warpglass/warpglass/ptx/internal/buildlog"
	"github.com/warpglass/warpglass/ptx/internal/gpu/standalone"
	"github.com/warpglass/warpglass/ptx/internal/reading"
)

// AssembleOptions say what to assemble, and for which GPU.
type AssembleOptions struct {
	Module       int    // counted from 1; zero means the first
	Arch         string // as in sm_90
	MaxRegisters int    // zero sets no cap
}

// Usage is what ptxas gave a kernel. All but the registers are bytes.
type Usage struct {
	Name        string `json:"name"`
	Registers   int    `json:"registers"`
	StackFrame  int    `json:"stackFrame"`
	SpillStores int    `json:"spillStores"`
	SpillLoads  int    `json:"spillLoads"`
	Shared      int    `json:"shared"`
}

// Assembly is what ptxas made of a module. All its line numbers are those of the text as given.
type Assembly struct {
	OK          bool              `json:"ok"`
	Log         string            `json:"log"`
	Diagnostics []Diagnostic      `json:"diagnostics"`
	Kernels     []Usage           `json:"kernels"`
	SASS        []toolkit.Listing `json:"sass"` // empty without nvdisasm
}

// Assemble gives a module, however it is wrapped, to the ptxas of this machine. It needs no GPU.
// A module that ptxas refuses is no error: the diagnostics say why.
func Assemble(ctx context.Context, text []byte, options AssembleOptions) (*Assembly, error) {
	document, err := reading.Open(text)
	if err != nil {
		return nil, err
	}
	modules, err := modulesOf(document, options.Module)
	if err != nil {
		return nil, err
	}
	file := standalone.Of(modules[0], options.Arch)
	made, err := toolkit.Assemble(ctx, file.PTX, options.Arch, options.MaxRegisters)
	if err != nil {
		return nil, err
	}
	assembly := &Assembly{OK: made.OK, Log: file.Renumber(made.Log), Kernels: []Usage{}, SASS: append([]toolkit.Listing{}, made.SASS...)}
	log := buildlog.Read(assembly.Log, 0)
	assembly.Diagnostics = messagesOf(log)
	for _, k := range log.Kernels {
		assembly.Kernels = append(assembly.Kernels,
			Usage{k.Name, orZero(k.Registers), orZero(k.StackFrame), orZero(k.SpillStores), orZero(k.SpillLoads), orZero(k.Shared)})
	}
	for _, listing := range assembly.SASS {
		for i := range listing.Lines {
			listing.Lines[i].Line = file.Line(listing.Lines[i].Line)
		}
	}
	return assembly, nil
}

// orZero reads a figure of the log. ptxas leaves out those that are zero.
func orZero(figure *int) int {
	if figure == nil {
		return 0
	}
	return *figure
}
