package buildlog_test

import (
	"bytes"
	"encoding/csv"
	"strconv"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/testkit/corpus"
	"github.com/warpglass/warpglass/ptx/internal/buildlog"
	"github.com/warpglass/warpglass/ptx/internal/buildlog/occupancy"
)

func TestOccupancyAgreesWithNVIDIA(t *testing.T) {
	rows, err := csv.NewReader(bytes.NewReader(corpus.Read(t, "occupancy.csv"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		n := func(column int) int { v, _ := strconv.Atoi(row[column]); return v }
		if got, err := occupancy.Explain(occupancy.Query{Arch: row[0], Registers: n(1), Shared: n(2), Block: n(3)}); err != nil || got.BlocksPerSM != n(4) {
			t.Errorf("%v: got %d blocks, %v", row, got.BlocksPerSM, err)
		}
	}
}

func TestCyclesBuild(t *testing.T) {
	report, err := buildlog.Assess(corpus.Read(t, "samples/cycles-build.txt"), buildlog.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if s := report.Summary; s.Kernels != 18 || s.Functions != 245 || !strings.Contains(s.Verdict, "128 textures") || s.Heaviest[0].SpillLoads != 3828 {
		t.Errorf("got %+v", s)
	}
}
