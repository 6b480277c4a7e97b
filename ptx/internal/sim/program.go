package sim

import "github.com/warpglass/warpglass/ptx/internal/ir"

// Program is a module as the simulator runs it.
type Program struct{ Module *ir.Module }

// NewProgram returns a module's program.
func NewProgram(module *ir.Module) *Program { return &Program{module} }
