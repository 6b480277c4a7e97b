package buildlog

// Options adjust Assess. The zero value is ready to use.
type Options struct {
	// Block is the number of threads per block that occupancy assumes; 256 if 0.
	Block int
	// Demangle adds readable names to every function.
	Demangle bool
	Limits   Limits
}

// Report is a build log and what follows from it.
type Report struct {
	Summary Summary `json:"summary"`
	Log
	Breaches []Breach `json:"breaches"`
	// Comparison is set if the limits have a baseline.
	Comparison *Comparison `json:"comparison,omitempty"`
}

// Assess reads the output of ptxas, nvlink, the driver's JIT compiler or cuobjdump -res-usage, inside
// any build tool's output. It fails on input that is too large, or is code or a binary and not a log.
func Assess(data []byte, options Options) (*Report, error) {
	log, _, err := Open(data, options.Block)
	if err != nil {
		return nil, err
	}
	if options.Demangle {
		Demangle(log)
	}
	report := &Report{Summary: Summarize(log), Log: *log, Breaches: Check(log, options.Limits)}
	if options.Limits.Baseline != nil {
		report.Comparison = new(Compare(options.Limits.Baseline, log))
	}
	return report, nil
}
