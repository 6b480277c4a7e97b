package cli

import (
	"os"
	"path/filepath"
	"testing"
)

// The browser tests write a whole site, for which the page must be built.
func TestSiteWritesNothingAfterAMistake(t *testing.T) {
	lesson := filepath.Join("lessons", "a.md")
	workAmong(t, map[string]string{lesson: "# A\n\n[b](b.md)\n\n```kernel\nptx: k.ptx\n```\n"})
	call("", "site -o out --lessons lessons").want(t, statusFailed, lesson+":3: b.md is no lesson", lesson+`:5: this kernel block needs the field "title"`)
	call("", "site -o out --lessons .").want(t, statusFailed, "there is no lesson in this folder")
	call("", "site -o out --lessons "+lesson).want(t, statusMisuse, "a.md")
	call("", "site -o out --only").want(t, statusMisuse, "need --lessons")
	if _, err := os.Stat("out"); err == nil {
		t.Error("the folder was made")
	}
}
