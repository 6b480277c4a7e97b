//go:build !embedpage

package build

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
)

const modulePath = "github.com/warpglass/warpglass"

// Page returns the page that belongs to this program's sources, and builds it on first use.
func Page(progress io.Writer) (fs.FS, error) {
	name, findRoot, err := sources()
	if err != nil {
		return nil, fmt.Errorf("this program was built without its page, and its sources are gone (%w); \"make build\" puts the page inside", err)
	}
	dir, err := cached("page-"+name, func(dir string) error {
		_, _ = fmt.Fprintln(progress, "warpglass: building the page once, with Go and Node; this takes about a minute")
		root, err := findRoot()
		if err != nil {
			return err
		}
		site, err := Compile(root, progress)
		if err != nil {
			return err
		}
		return site.Write(dir)
	})
	return os.DirFS(dir), err
}

// sources returns a name that changes with the sources, and a way to their folder.
func sources() (string, func() (string, error), error) {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Sum != "" {
		return info.Main.Version, func() (string, error) { return download(modulePath + "@" + info.Main.Version) }, nil
	}
	// With -trimpath the file's name starts with the module's path, and the checkout is the working folder.
	_, file, _, _ := runtime.Caller(0)
	root := filepath.Join(strings.TrimPrefix(file, modulePath+"/"), "..", "..", "..")
	name, err := fingerprint(os.DirFS(root))
	return name, func() (string, error) { return root, nil }, err
}

func download(module string) (string, error) {
	if output, err := exec.Command("go", "mod", "download", module).CombinedOutput(); err != nil {
		return "", fmt.Errorf("fetching %s: %w: %s", module, err, output)
	}
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	return strings.TrimSpace(string(dir)), err
}

func fingerprint(root fs.FS) (string, error) {
	hash := sha256.New()
	for _, top := range []string{"go.mod", "internal", "ptx", "static", "wasm", "web"} {
		err := fs.WalkDir(root, top, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			} else if entry.Name() == "node_modules" || name == "internal/build/embedded" {
				return fs.SkipDir
			} else if entry.IsDir() {
				return nil
			}
			content, err := fs.ReadFile(root, name)
			_, _ = fmt.Fprintf(hash, "%s %x\n", name, sha256.Sum256(content))
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil)), nil
}
