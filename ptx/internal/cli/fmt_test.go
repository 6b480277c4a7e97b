package cli

import (
	"os"
	"strings"
	"testing"
)

func TestFmtCommand(t *testing.T) {
	const (
		untidy = ".version 8.0\r\n.target sm_80\r\n.entry k() { ret ; }"
		tidy   = ".version 8.0\n.target sm_80\n.entry k()\n{\n    ret;\n}\n"
		fenced = "Why is this slow?\n\n```\n" + untidy + "\n```\n"
	)
	broken := strings.Replace(untidy, "ret", "rett", 1)
	for _, c := range []struct {
		input, flags          string
		status                int
		stdout, stderr, after string
	}{
		{untidy, "", statusOK, tidy, "", untidy},
		{fenced, "", statusOK, tidy, "", fenced},
		{broken, "", statusFailed, strings.Replace(tidy, "ret", "rett", 1), "k.ptx:3:", broken},
		{"ptxas info    : Used 8 registers\n", "", statusFailed, "", "build log", "ptxas info    : Used 8 registers\n"},
		{untidy, "-w", statusOK, "", "", tidy},
		{fenced, "-w", statusFailed, "", "would lose", fenced},
		{broken, "-w", statusFailed, "", "k.ptx:3:", broken},
	} {
		workAmong(t, map[string]string{"k.ptx": c.input})
		got := call("", "fmt k.ptx "+c.flags).want(t, c.status, c.stderr)
		if after, _ := os.ReadFile("k.ptx"); got.stdout != c.stdout || string(after) != c.after {
			t.Errorf("fmt %s of %q: printed %q, left %q", c.flags, c.input, got.stdout, after)
		}
	}
}
