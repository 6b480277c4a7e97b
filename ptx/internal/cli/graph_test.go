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
		got := call(c.input, "graph - "+c.flags).want(t, c.status)
		if !strings.Contains(got.stdout, c.stdout) || !strings.Contains(got.stderr, c.stderr) {
			t.Errorf("graph %s: want %q and, on standard error, %q in:\n%.3000s", c.flags, c.stdout, c.stderr, got.output)
		}
	}
}
