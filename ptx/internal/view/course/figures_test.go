package course

import (
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/warpglass/warpglass/ptx/internal/buildlog/occupancy"
)

// The figures of live kernels are checked whenever lessons are read. This table stands in prose.
func TestTheOccupancyLessonAgreesWithTheCalculator(t *testing.T) {
	text, err := os.ReadFile("../../../../web/lessons/11-occupancy.md")
	if err != nil {
		t.Fatal(err)
	}
	row := regexp.MustCompile(`(\d+) \| \[([\d.]+)%\]\(#occupancy/arch=(\w+)&block=(\d+)&registers=(\d+)&shared=(\d+)\)`)
	rows := row.FindAllStringSubmatch(string(text), -1)
	if len(rows) == 0 {
		t.Fatal("the table has gone")
	}
	for _, cells := range rows {
		n := func(i int) int { v, _ := strconv.Atoi(cells[i]); return v }
		report, err := occupancy.Explain(occupancy.Query{Arch: cells[3], Block: n(4), Registers: n(5), Shared: n(6)})
		if percent := strconv.FormatFloat(100*report.Occupancy, 'f', -1, 64); err != nil || report.BlocksPerSM != n(1) || percent != cells[2] {
			t.Errorf("%s: the calculator gives %d blocks and %s%% (%v)", cells[0], report.BlocksPerSM, percent, err)
		}
	}
}
