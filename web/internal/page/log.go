package page

import (
	"encoding/json"

	"github.com/warpglass/warpglass/internal/logreport"
	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx"
)

type logExport struct {
	Format   string `json:"format"`
	Block    int    `json:"block"`
	Baseline string `json:"baseline"`
}

func addLogCalls(table rpc.Table) { rpc.HandleData(table, "log.export", exportLog) }

// exportLog gives what the log command prints.
func exportLog(request logExport, data []byte) (rpc.Bytes, error) {
	options := ptx.LogOptions{Block: request.Block, Demangle: true}
	if request.Baseline != "" {
		baseline, err := ptx.ReadLog([]byte(request.Baseline), options)
		if err != nil {
			return nil, err
		}
		options.Limits.Baseline = &baseline.BuildLog
	}
	report, err := ptx.ReadLog(data, options)
	if err != nil {
		return nil, err
	}
	if request.Format == "json" {
		return json.MarshalIndent(report, "", "  ")
	}
	return rpc.Bytes(logreport.Format(report, request.Format, false)), nil
}
