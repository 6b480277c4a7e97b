// Package build makes the page from its sources, and finds a built page for the program to serve.
package build

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/warpglass/warpglass/internal/build/branches"
	"github.com/warpglass/warpglass/internal/child"
)

// Compile builds the page from the sources under root, which it only reads. It needs Go and Node.
func Compile(root string, progress io.Writer) (Site, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	work, err := os.MkdirTemp("", "warpglass-build")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(work) }()
	b := builder{root: root, work: work, progress: progress}
	for _, step := range []struct {
		name string
		run  func() error
	}{
		{"installing the page's packages", b.installPackages},
		{"compiling the engine to WebAssembly", b.compileEngine},
		{"generating styles and lessons", b.generate},
		{"bundling the page", b.bundle},
	} {
		_, _ = fmt.Fprintf(progress, "warpglass: %s\n", step.name)
		if err := step.run(); err != nil {
			return nil, fmt.Errorf("%s: %w", step.name, err)
		}
	}
	site, err := ReadSite(os.DirFS(b.out()))
	if err != nil {
		return nil, err
	}
	return site.WithAssets(nil), nil
}

type builder struct {
	root, work, packages string
	progress             io.Writer
}

func (b *builder) out(names ...string) string {
	return filepath.Join(append([]string{b.work, "out"}, names...)...)
}

func (b *builder) run(dir string, env []string, program string, args ...string) error {
	ctx, stop := child.Interruptible()
	defer stop()
	command := child.Command(ctx, program, args...)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	command.Stdout, command.Stderr = b.progress, b.progress
	return command.Run()
}

// installPackages installs into the user's cache, since after "go install" the sources are read-only.
func (b *builder) installPackages() error {
	manifests := Site{}
	for _, name := range []string{"package.json", "package-lock.json"} {
		content, err := os.ReadFile(filepath.Join(b.root, "static", name))
		if err != nil {
			return err
		}
		manifests[name] = content
	}
	var err error
	b.packages, err = cached(fmt.Sprintf("packages-%.8x", sha256.Sum256(manifests["package-lock.json"])), func(dir string) error {
		if err := manifests.Write(dir); err != nil {
			return err
		}
		return b.run(dir, nil, "npm", "ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--silent")
	})
	return err
}

func (b *builder) compileEngine() error {
	for _, name := range []string{"reader", "simulator"} {
		err := b.run(b.root, []string{"GOOS=js", "GOARCH=wasm"},
			"go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w",
			// Inlining in this large, seldom busy library would only add to the download.
			"-gcflags=github.com/ianlancetaylor/demangle=-l",
			"-o", b.out(draftAssets, name+".wasm"), "./wasm/"+name)
		if err != nil {
			return err
		}
		if err := branches.RewriteFile(b.out(draftAssets, name+".wasm")); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) generate() error {
	if err := os.CopyFS(b.out(), os.DirFS(filepath.Join(b.root, "static", "public"))); err != nil {
		return err
	}
	return b.run(b.root, nil, "go", "run", "./ptx/internal/page/generate", b.out(draftAssets), b.work)
}

func (b *builder) bundle() error {
	goEnv := exec.Command("go", "env", "GOROOT")
	goEnv.Dir = b.root
	goRoot, err := goEnv.Output()
	if err != nil {
		return err
	}
	modules := filepath.Join(b.packages, "node_modules")
	return b.run(filepath.Join(b.root, "static"), []string{"NODE_PATH=" + modules},
		"node", filepath.Join(modules, "esbuild", "bin", "esbuild"),
		draftAssets+"/main=src/main.tsx", draftAssets+"/worker=src/worker/engine.ts", "offline=src/worker/offline.ts",
		draftAssets+"/typeset=src/features/lessons/typeset.ts",
		"--alias:go-runtime="+filepath.Join(strings.TrimSpace(string(goRoot)), "lib", "wasm", "wasm_exec.js"),
		"--alias:first-look="+filepath.Join(b.work, "first-look.txt"),
		"--bundle", "--minify", "--format=esm", "--target=es2023", "--log-level=warning", "--outdir="+b.out(),
		// CodeMirror makes a segmenter as it loads, which holds up every visit, for commands that the page does not have.
		"--define:Intl.Segmenter=undefined", "--loader:.ptx=text")
}
