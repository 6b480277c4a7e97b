package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The browser tests write a whole site, for which the page must be built.
func TestSiteWritesNothingAfterAMistake(t *testing.T) {
	lessons, out := t.TempDir(), filepath.Join(t.TempDir(), "out")
	lesson := filepath.Join(lessons, "a.md")
	if err := os.WriteFile(lesson, []byte("# A\n\n[b](b.md)\n\n```kernel\nptx: k.ptx\n```\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		flags  []string
		status int
		stderr string
	}{
		{[]string{"--lessons", lessons}, statusFailed, lesson + ":3: b.md is no lesson"},
		{[]string{"--lessons", lessons}, statusFailed, "\n" + lesson + `:5: this kernel block needs the field "title"`},
		{[]string{"--lessons", t.TempDir()}, statusFailed, "there is no lesson in this folder"},
		{[]string{"--lessons", lesson}, statusMisuse, "a.md"},
		{[]string{"--only"}, statusMisuse, "need --lessons"},
	} {
		var stdout, stderr strings.Builder
		status := Main(append([]string{"site", "-o", out}, c.flags...), nil, &stdout, &stderr)
		if _, err := os.Stat(out); status != c.status || !strings.Contains(stderr.String(), c.stderr) || err == nil {
			t.Errorf("site %v: status %d and %q, want %d with %q and no folder", c.flags, status, stderr.String(), c.status, c.stderr)
		}
	}
}
