package views

import (
	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx/internal/view/highlight"
)

// marks lists coloured runs as flat triples of start, end (both in UTF-16 units) and index into Classes.
type marks struct {
	Classes []string `json:"classes"`
	Runs    []int    `json:"runs"`
}

func addHighlightCalls(table rpc.Table) {
	rpc.HandleData(table, "highlight", func(request struct{ Language highlight.Language }, text []byte) (marks, error) {
		return mark(request.Language, string(text)), nil
	})
}

func mark(language highlight.Language, text string) marks {
	result, indexes, at := marks{}, map[string]int{}, 0
	for class, piece := range highlight.Runs(language, text) {
		start := at
		for _, r := range piece {
			at++
			if r > 0xffff {
				at++
			}
		}
		if class == "" {
			continue
		}
		index, known := indexes[class]
		if !known {
			index, indexes[class] = len(result.Classes), len(result.Classes)
			result.Classes = append(result.Classes, class)
		}
		result.Runs = append(result.Runs, start, at, index)
	}
	return result
}
