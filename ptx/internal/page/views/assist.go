package views

import (
	"sort"

	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx/internal/explain/reference/search"
	"github.com/warpglass/warpglass/ptx/internal/front/assist"
	"github.com/warpglass/warpglass/ptx/internal/page"
	"github.com/warpglass/warpglass/ptx/internal/reading"
	"github.com/warpglass/warpglass/ptx/internal/text/source"
)

// usesSent bounds the uses on either side of the cursor that the page is told of.
const usesSent = 1000

type completionRequest struct {
	source.Point
	Before string `json:"before"` // the line up to the cursor, which the engine may not have read yet
	After  string `json:"after"`  // the rest of the line
}

type placedUse struct {
	source.Range
	Role assist.Role `json:"role"`
}

type placedSymbol struct {
	Name       string              `json:"name"`
	Counts     map[assist.Role]int `json:"counts"`
	Uses       []placedUse         `json:"uses"`
	Definition *source.Point       `json:"definition,omitempty"`
}

func addAssistCalls(table rpc.Table, session *page.Session) {
	rpc.Handle(table, "assist.complete", func(request completionRequest) (assist.Completions, error) {
		d := session.Document
		return assist.Complete(d.Modules, d.Source.Offset(request.Point), request.Before, request.After), nil
	})
	rpc.Handle(table, "assist.symbol", func(at source.Point) (*placedSymbol, error) {
		return symbolAt(session.Document, at), nil
	})
	// Flat pairs of first and last line.
	rpc.Handle(table, "assist.folds", func(struct{}) ([]int, error) {
		lines := []int{}
		for _, fold := range assist.Folds(session.Document.Modules) {
			lines = append(lines, fold.First, fold.Last)
		}
		return lines, nil
	})
	rpc.Handle(table, "assist.format", func(struct{}) (rpc.Bytes, error) {
		formatted, err := session.Document.Format()
		return rpc.Bytes(formatted), err
	})
	rpc.Handle(table, "reference.search", func(query string) (search.Results, error) {
		return search.For(query), nil
	})
}

func symbolAt(d *reading.Document, at source.Point) *placedSymbol {
	offset := d.Source.Offset(at)
	symbol := assist.SymbolAt(d.Modules, offset)
	if symbol == nil {
		return nil
	}
	placed := &placedSymbol{Name: symbol.Name, Counts: map[assist.Role]int{}}
	cursor := sort.Search(len(symbol.Uses), func(i int) bool { return symbol.Uses[i].Span.End >= offset })
	for i, use := range symbol.Uses {
		placed.Counts[use.Role]++
		if max(i-cursor, cursor-i) <= usesSent {
			placed.Uses = append(placed.Uses, placedUse{d.Source.Range(use.Span), use.Role})
		}
	}
	if span, ok := symbol.Definition(); ok {
		placed.Definition = new(d.Source.Point(span.Start))
	}
	return placed
}
