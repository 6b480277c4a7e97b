package build

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warpglass/warpglass/internal/wholefile"
)

// draftAssets is the assets folder's name in the sources. A built site names it after its
// contents, so that no cache can mix the files of two versions.
const draftAssets = "assets-draft"

// Site is a built page: its files by slash-separated path.
type Site map[string][]byte

// ReadSite loads every file of a built page.
func ReadSite(files fs.FS) (Site, error) {
	site := Site{}
	return site, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			site[name], err = fs.ReadFile(files, name)
		}
		return err
	})
}

// WithAssets returns the site with some assets added or replaced, and its assets folder renamed to match.
func (s Site) WithAssets(added map[string][]byte) Site {
	var oldFolder string
	assets, entries := Site{}, Site{}
	for name, content := range s {
		if folder, rest, inFolder := strings.Cut(name, "/"); inFolder {
			oldFolder, assets[rest] = folder, content
		} else {
			entries[name] = content
		}
	}
	maps.Copy(assets, added)
	// The service worker stores what this list names.
	assets["files.json"] = nil
	assets["files.json"], _ = json.Marshal(slices.Sorted(maps.Keys(assets)))

	hash := sha256.New()
	for _, files := range []Site{assets, entries} {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			_, _ = fmt.Fprintf(hash, "%s %x\n", name, sha256.Sum256(files[name]))
		}
	}
	folder, site := fmt.Sprintf("assets-%.6x", hash.Sum(nil)), Site{}
	for name, content := range assets {
		site[path.Join(folder, name)] = content
	}
	for name, content := range entries {
		site[name] = bytes.ReplaceAll(content, []byte(oldFolder), []byte(folder))
	}
	return site
}

// Write puts the site's files under dir, and leaves whatever else is there.
func (s Site) Write(dir string) error {
	for name, content := range s {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := wholefile.Write(file, content); err != nil {
			return err
		}
	}
	return nil
}
