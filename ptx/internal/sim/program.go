package sim

import "github.com/warpglass/warpglass/ptx/internal/front/syntax"

// Program is a module as the simulator runs it.
type Program struct{ Module *syntax.Module }

// NewProgram returns a module's program.
func NewProgram(module *syntax.Module) *Program { return &Program{module} }
