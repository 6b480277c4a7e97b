package views

import (
	"bytes"
	"errors"
	"slices"

	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx/internal/buildlog"
	"github.com/warpglass/warpglass/ptx/internal/buildlog/occupancy"
	"github.com/warpglass/warpglass/ptx/internal/page"
)

// logRequest names one of the logs that the page holds at once: the one shown, and the one compared with it.
// A log keeps the block size at which it was last assessed.
type logRequest struct {
	Slot  string `json:"slot"`
	Block int    `json:"block"`
}

// logView is the part of a log that no block size changes. The page asks for readable names as it shows them.
type logView struct {
	Rows     []logRow           `json:"rows"`
	Messages []buildlog.Message `json:"messages"`
	// Cause is the index of the message that failed the build, or -1.
	Cause   int               `json:"cause"`
	Modules []buildlog.Module `json:"modules"`
}

type logRow struct {
	*buildlog.Function
	// Kernel is the row of the kernel that the function was compiled for: its own for a kernel, -1 for none.
	Kernel int `json:"kernel"`
}

// logAssessment is what follows from a log at one block size.
type logAssessment struct {
	Summary buildlog.Summary `json:"summary"`
	Fits    []logFit         `json:"fits"`
}

// A logFit is the occupancy of the kernels that have the same needs, as most of a large build's do.
type logFit struct {
	*occupancy.Result
	Needs occupancy.Query `json:"needs"`
	Rows  []int           `json:"rows"`
	// Declared says that the block size is the PTX's own.
	Declared bool `json:"declared,omitempty"`
}

func addLogCalls(table rpc.Table, session *page.Session) {
	logs := map[string]*buildlog.Log{}
	rpc.HandleData(table, "log.export", exportLog)
	rpc.HandleData(table, "log.decode", decodeLog)
	// A pasted log that is not about the open PTX is opened next, and need not be read again.
	var (
		offered     *buildlog.Log
		offeredText []byte
	)
	rpc.HandleData(table, "log.related", func(_ struct{}, data []byte) (bool, error) {
		pasted, err := session.Read(data)
		if err != nil {
			return false, err
		}
		offered, offeredText = buildlog.Parse(pasted.Text.Given), data
		return buildlog.Join(offered, session.Document.Source, session.Document.Modules).Related, nil
	})
	rpc.HandleData(table, "log.read", func(request logRequest, text []byte) (logView, error) {
		log := offered
		if log == nil || !bytes.Equal(offeredText, text) {
			log = buildlog.Parse(string(text))
		}
		buildlog.DemangleMessages(log)
		logs[request.Slot], offered, offeredText = log, nil, nil
		return viewLog(log), nil
	})
	rpc.Handle(table, "log.assess", func(request logRequest) (logAssessment, error) {
		buildlog.TakeBounds(logs[request.Slot], session.Document.Modules)
		return assessLog(logs[request.Slot], request.Block), nil
	})
	rpc.Handle(table, "log.compare", func(request struct{ Before, After string }) (buildlog.Comparison, error) {
		return buildlog.Compare(logs[request.Before], logs[request.After]), nil
	})
	rpc.Handle(table, "log.join", func(request logRequest) (buildlog.Joined, error) {
		return buildlog.Join(logs[request.Slot], session.Document.Source, session.Document.Modules), nil
	})
}

// decodeLog returns the text of a second file, one that goes beside the open document, if it is a log.
func decodeLog(_ struct{}, data []byte) (rpc.Bytes, error) {
	log, text, err := buildlog.Open(data, 0)
	if err == nil && buildlog.IsEmpty(log) {
		err = errors.New("no kernel and no message is in this text. Build with nvcc -Xptxas -v, and give the output")
	}
	return rpc.Bytes(text), err
}

func viewLog(log *buildlog.Log) logView {
	// With no null in it, the page need not search this large answer for lists to fill in.
	view := logView{Cause: -1, Modules: append([]buildlog.Module{}, log.Modules...), Messages: append(slices.Clip(log.Messages), log.OtherMessages...)}
	if cause := buildlog.Cause(log); cause != nil {
		view.Cause = slices.Index(view.Messages, *cause)
	}
	kernel := -1
	buildlog.Each(log, func(f *buildlog.Function, k *buildlog.Kernel) {
		if k == nil {
			kernel = -1
		} else if f == &k.Function {
			kernel = len(view.Rows)
		}
		view.Rows = append(view.Rows, logRow{f, kernel})
	})
	return view
}

func assessLog(log *buildlog.Log, block int) logAssessment {
	buildlog.SetBlock(log, block)
	type kind struct {
		*occupancy.Result
		declared bool
	}
	fits, known, row := []logFit{}, map[kind]int{}, 0
	for i := range log.Kernels {
		k := &log.Kernels[i]
		if k.Occupancy != nil {
			key := kind{k.Occupancy, k.Threads > 0}
			at, seen := known[key]
			if !seen {
				at, known[key] = len(fits), len(fits)
				fits = append(fits, logFit{Result: k.Occupancy, Needs: buildlog.Needs(&k.Function, log.Block), Declared: key.declared})
			}
			fits[at].Rows = append(fits[at].Rows, row)
		}
		row += 1 + len(k.Functions)
	}
	return logAssessment{buildlog.Summarize(log), fits}
}
