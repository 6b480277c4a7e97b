package build

import (
	"bytes"
	"maps"
	"os"
	"strings"
	"testing"
)

func siteWith(lessons string) Site {
	draft := Site{"index.html": []byte(draftAssets), "offline.js": []byte(draftAssets), draftAssets + "/main.js": nil}
	return draft.WithAssets(map[string][]byte{"course.json": []byte(lessons)})
}

func wantFolder(t *testing.T, dir string, want Site) {
	t.Helper()
	if got, err := ReadSite(os.DirFS(dir)); err != nil || !maps.EqualFunc(got, want, bytes.Equal) {
		t.Errorf("the folder holds %q (%v), want %q", got, err, want)
	}
}

func TestPublishReplacesOnlyAnEarlierSite(t *testing.T) {
	dir, others := t.TempDir(), Site{"CNAME": []byte("example.edu"), "assets-0123456789ab/slides.pdf": []byte("slides")}
	if err := others.Write(dir); err != nil {
		t.Fatal(err)
	}
	for _, lessons := range []string{"first", "second", "second"} {
		site := siteWith(lessons)
		if err := site.Publish(dir); err != nil {
			t.Fatal(err)
		}
		maps.Copy(site, others)
		wantFolder(t, dir, site)
	}
}

func TestPublishRefusesAnotherSite(t *testing.T) {
	for _, name := range []string{"index.html", "offline.js"} {
		dir, home := t.TempDir(), Site{name: []byte("my own")}
		if err := home.Write(dir); err != nil {
			t.Fatal(err)
		}
		if err := siteWith("").Publish(dir); err == nil || !strings.Contains(err.Error(), name+" is not part of a Warpglass site") {
			t.Errorf("over %s: %v", name, err)
		}
		wantFolder(t, dir, home)
	}
}
