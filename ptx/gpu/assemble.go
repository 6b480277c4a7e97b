package gpu

import (
	"context"

	"github.com/warpglass/warpglass/internal/toolkit"
	"github.com/warpglass/warpglass/ptx/gpu/internal/standalone"
	"github.com/warpglass/warpglass/ptx/internal/buildlog"
	"github.com/warpglass/warpglass/ptx/internal/engine"
)

// AssembleOptions say what to assemble, and for which GPU.
type AssembleOptions struct {
	Module       int    // counted from 1; zero means the first
	Arch         string // as in sm_90
	MaxRegisters int    // zero sets no cap
}

// SASSLine is a label or an instruction of machine code, with the line of the PTX that it came from.
type SASSLine = toolkit.SASSLine

// Assembly is what ptxas made of a module. All its line numbers are those of the text as given.
type Assembly struct {
	OK          bool         `json:"ok"`
	Log         string       `json:"log"`
	Diagnostics []Diagnostic `json:"diagnostics"`
	SASS        []SASSLine   `json:"sass"` // empty without nvdisasm
}

// Assemble gives a module, however it is wrapped, to the ptxas of this machine. It needs no GPU.
// A module that ptxas refuses is no error: the diagnostics say why.
func Assemble(ctx context.Context, text []byte, options AssembleOptions) (*Assembly, error) {
	document, err := engine.Open(text)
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
	assembly := &Assembly{OK: made.OK, Log: file.Renumber(made.Log), SASS: append([]SASSLine{}, made.SASS...)}
	assembly.Diagnostics = messagesOf(buildlog.Read(assembly.Log, 0))
	for i := range assembly.SASS {
		assembly.SASS[i].Line = file.Line(assembly.SASS[i].Line)
	}
	return assembly, nil
}
