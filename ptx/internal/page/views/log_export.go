package views

import (
	"encoding/json"

	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx/internal/buildlog"
	"github.com/warpglass/warpglass/ptx/internal/buildlog/logreport"
)

type logExport struct {
	Format   string `json:"format"`
	Block    int    `json:"block"`
	Baseline string `json:"baseline"`
}

// exportLog gives what the log command prints.
func exportLog(request logExport, data []byte) (rpc.Bytes, error) {
	options := buildlog.Options{Block: request.Block, Demangle: true}
	if request.Baseline != "" {
		baseline, err := buildlog.Assess([]byte(request.Baseline), options)
		if err != nil {
			return nil, err
		}
		options.Limits.Baseline = &baseline.Log
	}
	report, err := buildlog.Assess(data, options)
	if err != nil {
		return nil, err
	}
	if request.Format == "json" {
		return json.MarshalIndent(report, "", "  ")
	}
	return rpc.Bytes(logreport.Format(report, request.Format, false)), nil
}
