package cli

import (
	"encoding/csv"
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer/html"

	"github.com/warpglass/warpglass/ptx/internal/buildlog"
)

func buildLogOf(name string, registers int) string {
	return "ptxas info : Compiling entry function '" + name + "' for 'sm_80'\n" +
		"ptxas info : Function properties for " + name + "\n 16 bytes stack frame, 8 bytes spill stores, 12 bytes spill loads\n" +
		"ptxas info : Used " + strconv.Itoa(registers) + " registers, 360 bytes cmem[0]\n"
}

func TestLogStatusAndWords(t *testing.T) {
	log := buildLogOf("_Z4blurPf", 72)
	workAmong(t, map[string]string{"old.log": buildLogOf("_Z4blurPf", 64)})
	for _, c := range []struct {
		input, flags string
		status       int
		says         string
	}{
		{log, "", 0, "assumes blocks of 256 threads"},
		{log, "--block 128 --max-registers 72 --max-spills 12 --max-stack 16", 0, "44%"},
		{log, "--max-spills 0", 1, "line 3: blur (sm_80) has 12 bytes of spills"},
		{log, "--max-registers 71 --format csv", 1, "the limit is 71"},
		{log, "--baseline old.log", 1, "registers 64 → 72, occupancy % 50 → 38"},
		{buildLogOf("_Z4blurPf", 60), "--baseline old.log", 0, "better"},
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
		call(c.input, "log - "+c.flags).want(t, c.status, c.says)
	}
}

func TestLogNamesStayText(t *testing.T) {
	const name = "=1+1|<img>*a*[b](c),\"\b;x"
	log := buildLogOf(name, 32)

	output := call(log, "log - --json").stdout
	var report buildlog.Report
	if err := json.Unmarshal([]byte(output), &report); err != nil || report.Kernels[0].Name != name {
		t.Errorf("JSON (%v): %s", err, output)
	}

	output = call(log, "log - --format csv").stdout
	if rows, err := csv.NewReader(strings.NewReader(output)).ReadAll(); err != nil || rows[1][1] != "'"+printable(name) {
		t.Errorf("CSV (%v): %s", err, output)
	}

	output = call(log, "log - --format markdown").stdout
	var page strings.Builder
	table := parser.New(parser.WithExtensions(extension.NewTableParser())).Parse([]byte(output))
	if err := html.New(html.WithExtensions(extension.NewTableHTMLRenderer())).Render(&page, []byte(output), table); err != nil ||
		!strings.Contains(page.String(), "<td>=1+1|&lt;img&gt;*a*[b]</td>") {
		t.Errorf("Markdown (%v): %s", err, page.String())
	}

	if output = call(buildLogOf("a\bb", 32), "log -").output; strings.Contains(output, "\b") {
		t.Errorf("a control character reaches the terminal: %q", output)
	}
}

func TestOccupancyCommand(t *testing.T) {
	call("", "occupancy --arch 9.0 --registers 72").want(t, statusOK, "8 fewer registers (64) would fit one more block")
	call("", "occupancy --arch sm_7 --registers 72").want(t, statusMisuse, "sm_70")
}
