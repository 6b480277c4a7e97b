package cli

import (
	"strings"
	"testing"
)

func TestGraphCommand(t *testing.T) {
	const module = ".version 8.0\n.target sm_80\n.address_size 64\n.entry first() { ret; }\n.entry _Z6secondv() {\nagain: bra again;\n}\n"
	for _, c := range []struct {
		input, flags   string
		status         int
		stdout, stderr string
	}{
		{module, "", statusOK, "Control flow of first", ""},
		{module, "--kernel _Z6secondv", statusOK, "endless loop", ""},
		{module, "--kernel _Z6secondv --json", statusOK, `"endless": true`, ""},
		{module, "--kernel third", statusMisuse, "", `no function "third"`},
		{module, "--detail huge", statusMisuse, "", "--detail"},
		{strings.Replace(module, "ret;", "add.s32 ,; ret;", 1), "", statusFailed, "</svg>", "<stdin>:4:"},
		{"", "", statusFailed, "", "<stdin>"},
	} {
		var stdout, stderr strings.Builder
		status := Main(strings.Fields("graph - "+c.flags), strings.NewReader(c.input), &stdout, &stderr)
		if status != c.status || !strings.Contains(stdout.String(), c.stdout) || !strings.Contains(stderr.String(), c.stderr) {
			t.Errorf("graph %s: status %d and %q, want %d with %q and %q", c.flags, status, stderr.String(), c.status, c.stdout, c.stderr)
		}
	}
}
