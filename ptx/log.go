package ptx

import (
	"github.com/warpglass/warpglass/ptx/internal/buildlog"
	"github.com/warpglass/warpglass/ptx/internal/convert"
)

// LogOptions adjust ReadLog. The zero value is ready to use.
type LogOptions struct {
	Block    int  // the threads per block that occupancy assumes; 256 if 0
	Demangle bool // adds readable names
	Limits   LogLimits
}

// LogLimits are what every function of a build must keep to. A nil limit is not checked.
type LogLimits struct{ Registers, Spills, Stack *int }

// LogReport is a build log and what follows from it.
type LogReport struct {
	Summary  LogSummary   `json:"summary"`
	Kernels  []LogKernel  `json:"kernels"` // once for each architecture
	Messages []LogMessage `json:"messages"`
	Breaches []LogBreach  `json:"breaches"`
}

// LogSummary says how a build went.
type LogSummary struct {
	Failed  bool   `json:"failed"`
	Verdict string `json:"verdict"`
}

// LogKernel holds a kernel's figures. Sizes are in bytes, and what the log does not give is nil.
type LogKernel struct {
	Name        string        `json:"name"`
	Demangled   string        `json:"demangled"`
	Arch        string        `json:"arch"`
	Registers   *int          `json:"registers"`
	StackFrame  *int          `json:"stackFrame"`
	SpillStores *int          `json:"spillStores"`
	SpillLoads  *int          `json:"spillLoads"`
	Shared      *int          `json:"shared"`
	Occupancy   *LogOccupancy `json:"occupancy"`
}

// LogOccupancy is how much of an SM a kernel can fill.
type LogOccupancy struct {
	BlocksPerSM int      `json:"blocksPerSM"`
	Occupancy   float64  `json:"occupancy"` // from 0 to 1
	LimitedBy   []string `json:"limitedBy"`
}

// LogMessage is a note, warning or error at a line of the log.
type LogMessage struct {
	Severity    string `json:"severity"`
	Line        int    `json:"line"`
	Message     string `json:"message"`
	Explanation string `json:"explanation"`
}

// LogBreach is a limit that a function breaks, or that the log lacks the figures for.
type LogBreach struct {
	Line    int    `json:"line"`
	Name    string `json:"name"`
	Message string `json:"message"`
}

// ReadLog reads the output of ptxas, nvlink, the driver's JIT compiler or cuobjdump -res-usage, inside
// any build tool's output. It fails on input that is too large, or is code or a binary and not a log.
func ReadLog(data []byte, options LogOptions) (*LogReport, error) {
	report, err := buildlog.Assess(data, convert.To[buildlog.Options](options))
	return convert.To[*LogReport](report), err
}
