package views

import (
	"github.com/warpglass/warpglass/internal/rpc"
	"github.com/warpglass/warpglass/ptx/internal/buildlog/occupancy"
	"github.com/warpglass/warpglass/ptx/internal/page"
)

type occupancyView struct {
	Report occupancy.Report `json:"report"`
	Curves occupancy.Curves `json:"curves"`
}

func addOccupancyCalls(table rpc.Table, _ *page.Session) {
	rpc.Handle(table, "occupancy.archs", func(struct{}) ([]occupancy.Arch, error) { return occupancy.Archs(), nil })
	rpc.Handle(table, "occupancy", func(query occupancy.Query) (view occupancyView, err error) {
		if view.Report, err = occupancy.Explain(query); err == nil {
			view.Curves, err = occupancy.Plot(query)
		}
		return view, err
	})
}
