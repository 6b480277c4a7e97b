package page

import (
	"errors"

	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx/internal/buildlog"
	"github.com/warpglass/warpglass/ptx/internal/occupancy"
	"github.com/warpglass/warpglass/ptx/internal/paste"
)

// logRequest names one of the logs that the page holds at once: the open one, one joined to PTX, one to compare with.
type logRequest struct {
	Slot  string `json:"slot"`
	Block int    `json:"block"`
}

type logView struct {
	Summary  buildlog.Summary   `json:"summary"`
	Block    int                `json:"block"`
	Rows     []logRow           `json:"rows"`
	Messages []buildlog.Message `json:"messages"`
	Modules  []buildlog.Module  `json:"modules"`
}

type logRow struct {
	*buildlog.Function
	// Kernel is the row of the kernel that the function was compiled for: its own for a kernel, -1 for none.
	Kernel    int               `json:"kernel"`
	Occupancy *occupancy.Result `json:"occupancy,omitempty"`
	Needs     *occupancy.Query  `json:"needs,omitempty"`
}

type occupancyView struct {
	Report occupancy.Report `json:"report"`
	Curves occupancy.Curves `json:"curves"`
}

var errNoLog = errors.New("the log is no longer open")

func init() {
	feature(func(table rpc.Table, session *Session) {
		logs := map[string]*buildlog.Log{}
		rpc.HandleData(table, "log.read", func(request logRequest, data []byte) (logView, error) {
			pasted, err := paste.Read(data)
			if err != nil {
				return logView{}, err
			}
			log := buildlog.Read(pasted.Text.Given, request.Block)
			buildlog.Demangle(log)
			logs[request.Slot] = log
			return viewLog(log), nil
		})
		rpc.Handle(table, "log.block", func(request logRequest) (logView, error) {
			log := logs[request.Slot]
			if log == nil {
				return logView{}, errNoLog
			}
			buildlog.SetBlock(log, request.Block)
			return viewLog(log), nil
		})
		rpc.Handle(table, "log.compare", func(request struct{ Before, After string }) (buildlog.Comparison, error) {
			before, after := logs[request.Before], logs[request.After]
			if before == nil || after == nil {
				return buildlog.Comparison{}, errNoLog
			}
			return buildlog.Compare(before, after), nil
		})
		rpc.Handle(table, "log.join", func(request logRequest) (buildlog.Joined, error) {
			log := logs[request.Slot]
			if log == nil {
				return buildlog.Joined{}, errNoLog
			}
			return buildlog.Join(log, session.Document.Source, session.Document.Modules), nil
		})
		rpc.Handle(table, "occupancy.archs", func(struct{}) ([]occupancy.Arch, error) { return occupancy.Archs(), nil })
		rpc.Handle(table, "occupancy", func(query occupancy.Query) (view occupancyView, err error) {
			if view.Report, err = occupancy.Explain(query); err == nil {
				view.Curves, err = occupancy.Plot(query)
			}
			return view, err
		})
	})
}

func viewLog(log *buildlog.Log) logView {
	view := logView{
		Summary: buildlog.Summarize(log), Block: log.Block, Rows: []logRow{},
		Messages: append(append([]buildlog.Message{}, log.Messages...), log.OtherMessages...), Modules: append([]buildlog.Module{}, log.Modules...),
	}
	kernel := -1
	buildlog.Each(log, func(f *buildlog.Function, k *buildlog.Kernel) {
		row := logRow{Function: f}
		if k == nil {
			kernel = -1
		} else if f == &k.Function {
			kernel = len(view.Rows)
			if row.Occupancy = k.Occupancy; k.Occupancy != nil {
				row.Needs = new(buildlog.Needs(f, log.Block))
			}
		}
		row.Kernel = kernel
		view.Rows = append(view.Rows, row)
	})
	return view
}
