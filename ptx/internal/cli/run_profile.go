package cli

import (
	"fmt"
	"strings"

	"github.com/warpglass/warpglass/internal/words"
	"github.com/warpglass/warpglass/ptx/internal/profile"
	"github.com/warpglass/warpglass/ptx/internal/run"
)

func printProfile(e *env, result *run.Result) {
	if result.Profile == nil {
		return
	}
	rows := []string{"line\tinstruction\tsource\texecutions\tactive lanes\t"}
	for _, line := range result.Profile.Lines {
		rows = append(rows, fmt.Sprintf("%d\t%s\t%s\t%s", line.Line, line.Mnemonic, line.Source, describeCounts(line.Counts)))
	}
	e.printTable(append(rows, "total\t\t\t"+describeCounts(result.Profile.Total)))
	e.printf("\n")
	rows = nil
	for _, traffic := range [][3]string{
		{"global", "Load", "Sectors"}, {"global", "Store", "Sectors"}, {"shared", "Load", "Wavefronts"}, {"shared", "Store", "Wavefronts"},
	} {
		space, verb, unit := traffic[0], traffic[1], traffic[2]
		if requests := result.Counters[space+verb+"Requests"]; requests > 0 {
			rows = append(rows, strings.ToLower(fmt.Sprintf("%s %ss\t%s\t%s", space, verb,
				words.Count(int(requests), "request"), words.Count(int(result.Counters[space+verb+unit]), strings.TrimSuffix(unit, "s")))))
		}
	}
	if rows != nil {
		e.printTable(rows)
		e.printf("\n")
	}
}

func describeCounts(c profile.Counts) string {
	var remarks []string
	if c.Divergent > 0 {
		remarks = append(remarks, fmt.Sprintf("%d of %d branches divergent", c.Divergent, c.Branches))
	}
	perRequest := func(unit string, requests, cost, ideal int64) {
		if requests == 0 {
			return
		}
		remark := fmt.Sprintf("%.3g %s/request", float64(cost)/float64(requests), unit)
		if cost > ideal {
			remark += fmt.Sprintf(" (ideal %.3g)", float64(ideal)/float64(requests))
		}
		remarks = append(remarks, remark)
	}
	perRequest("sectors", c.GlobalRequests, c.Sectors, c.IdealSectors)
	perRequest("wavefronts", c.SharedRequests, c.Wavefronts, c.IdealWavefronts)
	return fmt.Sprintf("%d\t%.1f\t%s", c.Executions, float64(c.Lanes)/float64(max(c.Executions, 1)), strings.Join(remarks, "; "))
}
