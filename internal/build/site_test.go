package build

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestAssetsFolderFollowsItsContents(t *testing.T) {
	draft := Site{"index.html": []byte(`<script src="assets-draft/main.js">`), "assets-draft/main.js": []byte("one")}
	folderOf := func(site Site) string { return string(regexp.MustCompile(`assets-\w+`).Find(site["index.html"])) }
	first := draft.WithAssets(nil)
	second := first.WithAssets(map[string][]byte{"lessons.json": []byte("[]")})
	if folderOf(first) == draftAssets || folderOf(first) == folderOf(second) || folderOf(first) != folderOf(draft.WithAssets(nil)) {
		t.Errorf("folders are %s and then %s", folderOf(first), folderOf(second))
	}
	if got := string(second[folderOf(second)+"/files.json"]); got != `["files.json","lessons.json","main.js"]` || len(second) != 4 {
		t.Errorf("%d files, listed as %s", len(second), got)
	}

	dir := t.TempDir()
	if err := second.Write(dir); err != nil {
		t.Fatal(err)
	}
	read, err := ReadSite(os.DirFS(dir))
	if err != nil || !maps.EqualFunc(read, second, func(a, b []byte) bool { return string(a) == string(b) }) {
		t.Errorf("read back %q, %v", read, err)
	}
}

func TestAFailedBuildLeavesNothingInTheCache(t *testing.T) {
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	builds := 0
	fill := func(dir string) error {
		if builds++; builds == 1 {
			return errors.Join(os.WriteFile(filepath.Join(dir, "half"), nil, 0o644), errors.New("interrupted"))
		}
		return os.WriteFile(filepath.Join(dir, "whole"), nil, 0o644)
	}
	if _, err := cached("page", fill); err == nil {
		t.Fatal("the failure was lost")
	}
	for range 2 {
		if dir, err := cached("page", fill); err != nil || exists(filepath.Join(dir, "half")) || !exists(filepath.Join(dir, "whole")) {
			t.Fatalf("the cache holds the wrong files (%v)", err)
		}
	}
	if builds != 2 {
		t.Errorf("built %d times, want 2", builds)
	}
}
