package cli

import (
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/warpglass/warpglass/ptx"
)

func buildLogOf(name string, registers int) string {
	return "ptxas info : Compiling entry function '" + name + "' for 'sm_80'\n" +
		"ptxas info : Function properties for " + name + "\n 16 bytes stack frame, 8 bytes spill stores, 12 bytes spill loads\n" +
		"ptxas info : Used " + strconv.Itoa(registers) + " registers, 360 bytes cmem[0]\n"
}

func callWithLog(input string, args ...string) (output string, status int) {
	var out strings.Builder
	status = Main(args, strings.NewReader(input), &out, &out)
	return out.String(), status
}

func TestLogStatusAndWords(t *testing.T) {
	log, baseline := buildLogOf("_Z4blurPf", 72), filepath.Join(t.TempDir(), "old.log")
	if err := os.WriteFile(baseline, []byte(buildLogOf("_Z4blurPf", 64)), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		input, flags string
		status       int
		says         string
	}{
		{log, "", 0, "assumes blocks of 256 threads"},
		{log, "--block 128 --max-registers 72 --max-spills 12 --max-stack 16", 0, "44%"},
		{log, "--max-spills 0", 1, "line 3: blur (sm_80) has 12 bytes of spills"},
		{log, "--max-registers 71 --format csv", 1, "the limit is 71"},
		{log, "--baseline " + baseline, 1, "registers 64 → 72, occupancy % 50 → 38"},
		{buildLogOf("_Z4blurPf", 60), "--baseline " + baseline, 0, "better"},
		{"ptxas fatal : Unresolved extern function 'f'\n", "", 1, "-rdc=true"},
		{"nvlink error : Undefined reference to '_Z4blurPf' in 'a.o'\n", "", 1, "failed: Undefined reference to 'blur(float*)'"},
		{log + "ptxas warning : Registers are spilled to local memory in function 'f', 48 bytes spill stores, 52 bytes spill loads\n", "--max-spills 12", 1, "line 5: f has 52 bytes"},
		{buildLogOf("k", 48), "", 0, "63%"},
		{"", "", 1, "nvcc -Xptxas -v"},
		{".version 8.0\n", "", 1, "not a build log"},
		{log, "--block 0", 2, "from 1 to 1024"},
		{log, "--baseline -", 2, "standard input"},
		{log, "--baseline missing.log", 2, "missing.log"},
	} {
		output, status := callWithLog(c.input, strings.Fields("log - "+c.flags)...)
		if status != c.status || !strings.Contains(output, c.says) {
			t.Errorf("log %s: got status %d, want %d and %q in\n%s", c.flags, status, c.status, c.says, output)
		}
	}
}

func TestLogNamesStayText(t *testing.T) {
	const name = "=1+1|<img>*a*[b](c),\"\b;x"
	log := buildLogOf(name, 32)

	output, _ := callWithLog(log, "log", "-", "--json")
	var report ptx.LogReport
	if err := json.Unmarshal([]byte(output), &report); err != nil || report.Kernels[0].Name != name {
		t.Errorf("JSON (%v): %s", err, output)
	}

	output, _ = callWithLog(log, "log", "-", "--format", "csv")
	if rows, err := csv.NewReader(strings.NewReader(output)).ReadAll(); err != nil || rows[1][1] != "'"+printable(name) {
		t.Errorf("CSV (%v): %s", err, output)
	}

	output, _ = callWithLog(log, "log", "-", "--format", "markdown")
	var page strings.Builder
	if err := goldmark.New(goldmark.WithExtensions(extension.Table)).Convert([]byte(output), &page); err != nil ||
		!strings.Contains(page.String(), "<td>=1+1|&lt;img&gt;*a*[b]</td>") {
		t.Errorf("Markdown (%v): %s", err, page.String())
	}

	if output, _ = callWithLog(buildLogOf("a\bb", 32), "log", "-"); strings.Contains(output, "\b") {
		t.Errorf("a control character reaches the terminal: %q", output)
	}
}

func TestOccupancyCommand(t *testing.T) {
	if output, status := callWithLog("", "occupancy", "--arch", "9.0", "--registers", "72"); status != 0 || !strings.Contains(output, "8 fewer registers (64) would fit one more block") {
		t.Errorf("got status %d and\n%s", status, output)
	}
	if output, status := callWithLog("", "occupancy", "--arch", "sm_7", "--registers", "72"); status != 2 || !strings.Contains(output, "sm_70") {
		t.Errorf("got status %d and\n%s", status, output)
	}
}
