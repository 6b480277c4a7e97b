package ptx

import (
	"github.com/warpglass/warpglass/ptx/internal/buildlog"
	"github.com/warpglass/warpglass/ptx/internal/buildlog/occupancy"
)

// The parts of a LogReport.
type (
	// BuildLog holds the kernels, device functions and messages of a log.
	BuildLog = buildlog.Log
	// LogFunction holds the figures of a kernel or device function.
	LogFunction = buildlog.Function
	// LogKernel is a kernel with its occupancy and its device functions.
	LogKernel = buildlog.Kernel
	// LogMessage is a note, warning or error with its explanation.
	LogMessage = buildlog.Message
	// LogSummary is what to know first about a log.
	LogSummary = buildlog.Summary
	// LogLimits are what a build must keep to.
	LogLimits = buildlog.Limits
	// LogBreach is a broken limit.
	LogBreach = buildlog.Breach
	// LogComparison is what changed since a baseline.
	LogComparison = buildlog.Comparison
)

// LogOptions adjust ReadLog. The zero value is ready to use.
type LogOptions struct {
	// Block is the number of threads per block that occupancy assumes; 256 if 0.
	Block int
	// Demangle adds readable names to every function.
	Demangle bool
	Limits   LogLimits
}

// LogReport is a build log and what follows from it.
type LogReport struct {
	Summary LogSummary `json:"summary"`
	BuildLog
	Breaches []LogBreach `json:"breaches"`
	// Comparison is set if the limits have a baseline.
	Comparison *LogComparison `json:"comparison,omitempty"`
}

// ReadLog reads the output of ptxas, nvlink, the driver's JIT compiler or cuobjdump -res-usage, inside
// any build tool's output. It fails on input that is too large, or is code or a binary and not a log.
func ReadLog(data []byte, options LogOptions) (*LogReport, error) {
	log, _, err := buildlog.Open(data, options.Block)
	if err != nil {
		return nil, err
	}
	if options.Demangle {
		buildlog.Demangle(log)
	}
	report := &LogReport{Summary: buildlog.Summarize(log), BuildLog: *log, Breaches: buildlog.Check(log, options.Limits)}
	if options.Limits.Baseline != nil {
		report.Comparison = new(buildlog.Compare(options.Limits.Baseline, log))
	}
	return report, nil
}

type (
	// OccupancyQuery is a kernel's needs on one architecture.
	OccupancyQuery = occupancy.Query
	// OccupancyReport is a kernel's theoretical occupancy, what limits it, and what would raise it.
	OccupancyReport = occupancy.Report
)

// Occupancy works out how many blocks of a kernel an SM holds at once.
// It fails on an unknown architecture or a figure that makes no sense.
func Occupancy(query OccupancyQuery) (OccupancyReport, error) { return occupancy.Explain(query) }
